"""Who is in view, with no model."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import body, exercise, nothing, together, walk

from mmpred_radar.tracking.tracker import MOST_PEOPLE, Tracker
from mmpred_radar.tracking.windows import MOST_POINTS, Windows

seeds = st.integers(0, 2**16)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def follow(clouds, tracker=None):
    """Each frame's people, as {id: (state, place)}."""
    tracker, frames = tracker or Tracker(0.1), []
    for cloud in clouds:
        tracker.step(cloud)
        frames.append({each.id: (each.state, each.motion.place.copy()) for each in tracker.people})
    return frames


def nearest_id(frame, place):
    return min(frame, key=lambda person: np.linalg.norm(frame[person][1] - place))


@given(seeds, st.floats(-2, 2), st.floats(2, 6))
def test_a_walker_is_one_person_in_the_right_place(seed, x, y):
    start, end = (x, y), (x / 4, 4)
    frames = follow(walk(np.random.default_rng(seed), start, end, 30))
    assert [list(frame) for frame in frames[2:]] == [[1]] * 28
    np.testing.assert_allclose(frames[-1][1][1], end, atol=0.15)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("other", [((2, 2), (-2, 5)), ((2, 5), (-2, 2))])
def test_ids_last_through_a_crossing_and_lost_frames(seed, other):
    rng, one = np.random.default_rng(seed), ((-2, 2), (2, 5))
    clouds = together(walk(rng, *one, 50), walk(rng, *other, 50))
    clouds[34:39] = nothing(5)
    frames = follow(clouds)
    assert all(set(frame) == {1, 2} for frame in frames[8:])
    for start, end in (one, other):
        assert nearest_id(frames[8], start) == nearest_id(frames[-1], end)


def test_a_walker_who_crosses_the_line_of_sight_without_doppler_is_still_moving(rng):
    clouds = walk(rng, (-2.5, 3), (1, 3), 60)
    for cloud in clouds[25:]:
        cloud[:, 3] = 0
    assert {(*frame, frame[1][0]) for frame in follow(clouds)[3:]} == {(1, "moving")}


@pytest.mark.parametrize(
    ("end", "points", "noticed"), [((1.5, 5.5), 10, 19), ((1.5, 5.5), 20, 6), ((-4, 8), 10, 6)]
)
def test_a_weak_mirror_image_is_noticed_later_than_another_walker(rng, end, points, noticed):
    """The first walker's image in a wall at y = 5 goes from (-1.5, 8) to (1.5, 5.5)."""
    other = nothing(10) + walk(rng, (-1.5, 8), end, 40, points=points)[10:]
    counts = list(map(len, follow(together(walk(rng, (-1.5, 2), (1.5, 4.5), 40), other))))
    assert counts.index(2) - 10 == pytest.approx(noticed, abs=2)


def test_someone_whose_doppler_shows_only_now_and_then_is_moving_and_is_no_furniture(rng):
    clouds = exercise(rng, (0, 2), 100, points=40, limbs_m_s=0)
    for cloud in clouds[::8]:
        cloud[:4, 3] = 0.6
    tracker = Tracker(0.1)
    assert {(*frame, frame[1][0]) for frame in follow(clouds, tracker)[30:]} == {(1, "moving")}
    assert not tracker.step(clouds[1]).any()


@pytest.mark.parametrize("still_points", [0, 10])
def test_someone_who_stops_stays_until_they_leave(rng, still_points):
    standing = exercise(rng, (1, 3), 600, points=still_points, limbs_m_s=0)
    arriving = walk(rng, (-1, 5), (0.9, 3.1), 25) + walk(rng, (0.9, 3.1), (1, 3), 10)
    frames = follow(arriving + standing + walk(rng, (1, 3), (4, 6), 35) + nothing(20))
    assert {(*frame, frame[1][0]) for frame in frames[46:635]} == {(1, "still")}
    np.testing.assert_allclose(frames[634][1][1], (1, 3), atol=0.2)
    assert [(*frames[i], frames[i][1][0]) for i in (660, 678)] == [(1, "moving"), (1, "lost")]
    assert frames[-1] == {}


def test_a_walker_does_not_carry_off_someone_who_is_still(rng):
    frames = follow(exercise(rng, (0, 3), 40) + nothing(20) + walk(rng, (0.7, 6), (0.7, 1), 45))
    assert (set(frames[-1]), frames[-1][1][0]) == ({1, 2}, "still")
    np.testing.assert_allclose(frames[-1][1][1], (0, 3), atol=0.3)


@pytest.mark.parametrize("doppler", [0, 0.071, 0.122])
def test_furniture_is_nobody_and_does_not_hold_a_passer_by(rng, doppler):
    cupboard = body(rng, (0, 3.4), points=60, limbs_m_s=0)
    cupboard[:, 3] = rng.choice([-doppler, doppler], 60)
    passing = nothing(30) + walk(rng, (-2.5, 3), (2.5, 3), 50) + nothing(20)
    frames = follow(together([cupboard] * 100, passing))
    assert [list(frame) for frame in frames[:30]] == [[]] * 30
    assert [list(frame) for frame in frames[33:80]] == [[1]] * 47
    np.testing.assert_allclose(frames[79][1][1], (2.5, 3), atol=0.2)
    assert frames[-1] == {}


def test_a_ghost_behind_a_wall_is_nobody_but_a_person_there_is_someone(rng):
    def beside_a_walker(points):
        mirrored = walk(rng, (4, 2), (3.5, 6), 40, points=points)
        return follow(together(walk(rng, (0, 2), (0.5, 6), 40), mirrored))

    assert max(map(len, beside_a_walker(4))) == 1
    assert len(beside_a_walker(20)[10]) == 2


def test_people_past_the_limit_are_counted(rng):
    places = [(x, y) for x in (-3, -1, 1, 3) for y in (2, 4, 6)]
    tracker = Tracker(0.1)
    frames = follow(together(*(exercise(rng, place, 15) for place in places)), tracker)
    assert (len(frames[-1]), tracker.unfollowed) == (MOST_PEOPLE, 12 - MOST_PEOPLE)


@given(seeds, st.sampled_from([1, 10, 1000]))
def test_noise_leaves_the_tracker_finite_and_small(seed, scale):
    rng, tracker = np.random.default_rng(seed), Tracker(0.1)
    follow([rng.uniform(-1, 1, (60, 5)) * (scale, scale, 1, 3, 1) for _ in range(15)], tracker)
    tracks = tracker.people + tracker.candidates
    assert len(tracks) < 150
    assert all(np.isfinite(track.motion.state).all() for track in tracks)


def test_each_window_holds_its_own_person_from_before_they_were_noticed(rng):
    tracker, windows = Tracker(0.1), Windows(9, 0.1)
    takes = exercise(rng, (-1, 2), 9, tag=1), exercise(rng, (1, 3), 9, tag=2, points=3000)
    for cloud in together(*takes[:1], [each[:40] for each in takes[1][:8]] + takes[1][8:]):
        tracker.step(cloud)
        windows.push(cloud, tracker.people, tracker.candidates)
    near, far = (windows.of(each.id) for each in sorted(tracker.people, key=lambda t: t.haunt[0]))
    np.testing.assert_array_equal(near, takes[0])
    assert {tag for cloud in far for tag in cloud[:, 4]} == {2}
    assert [len(cloud) for cloud in far[:8]] == [40] * 8
    assert MOST_POINTS / 2 < len(far[8]) <= MOST_POINTS


def test_a_neighbour_who_is_not_followed_yet_stays_out_of_a_window(rng):
    tracker, windows = Tracker(0.1), Windows(9, 0.1)
    for cloud in together(
        exercise(rng, (0, 2), 12, tag=1), nothing(9) + exercise(rng, (1.5, 2), 3)
    ):
        tracker.step(cloud)
        windows.push(cloud, tracker.people, tracker.candidates)
    assert len(tracker.people) == 1
    assert {tag for cloud in windows.of(1) for tag in cloud[:, 4]} == {1}
