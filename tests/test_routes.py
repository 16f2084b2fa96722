"""A walker's path: from their own trail, and from where earlier walkers went."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import along, exercise, nothing, walk

from mmpred_radar import Radar, Room
from mmpred_radar.rooms.paths import shared_out
from mmpred_radar.tracking import routes
from mmpred_radar.tracking.routes import Routes
from mmpred_radar.tracking.tracker import Tracker
from mmpred_radar.tracking.trails import Trail

seeds = st.integers(0, 2**16)
CORNER = 40
"""The frame in which `corner` turns."""


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def corner(turn):
    """Towards the radar at 1 m/s, and then along `turn` from (0, 4)."""
    steps = [(0, -0.1)] * CORNER + [np.divide(turn, 10)] * 25
    return np.cumsum(steps, 0) + np.array([0, 8])


def visit(rng, places):
    return along(rng, places) + nothing(20)


def found(clouds, learnt=None):
    """Each frame's one route, or None."""
    tracker, learnt, frames = Tracker(0.1), learnt or Routes(0.1, 5, 10), []
    for cloud in clouds:
        tracker.step(cloud)
        frames.append(next(iter(learnt.step(tracker.people).values()), None))
    return frames


def errors(rng, earlier, places):
    """Of the mean path in 1 s, by frame, after others have walked the earlier routes."""
    before = [cloud for each in earlier for cloud in visit(rng, each)]
    last = found(before + along(np.random.default_rng(1), places))[len(before) :]
    ends = [route.weights @ route.paths[:, -1] if route else np.nan for route in last]
    return abs(ends[:-10] - places[10:] @ (1, 1j))


@pytest.mark.parametrize("way", [1, -1], ids=["the same way", "the other way"])
def test_a_corner_is_foreseen_once_others_have_turned_it(rng, way):
    left = corner((1, 0))
    unknown, known = (errors(rng, earlier, left) for earlier in ([], [left[::way]] * 4))
    assert unknown[CORNER - 5] > 0.9
    assert known[CORNER - 5] < (0.35 if way == 1 else 0.6)


def test_a_route_elsewhere_hardly_matters(rng):
    places = corner((1, 0))
    alone, after = (errors(rng, earlier, places) for earlier in ([], [places - (5, -1)] * 3))
    assert np.nanmean(abs(after - alone)) < 0.04


def test_someone_who_leaves_a_known_route_is_soon_followed(rng):
    ahead = corner((0, -1))
    assert errors(rng, [corner((1, 0))] * 4, ahead)[CORNER + 8 :].max() < 0.3


def test_a_fork_gives_paths_both_ways_by_how_often_each_was_taken(stored, rng):
    room = Room(stored, Radar(0.1))
    for side in (1, -1, 1, 1, 1, -1):
        for cloud in visit(rng, corner((side, 0))):
            room.track(cloud)
    moments = [room.track(cloud) for cloud in along(rng, corner((1, 0)))[: CORNER - 2]]
    [[person]] = room.forecast(moments[-1:])
    weights, ends = person.forecast.weights[0], person.forecast.path[0, :, -1, 0]
    assert weights[ends > 0.3].sum() > weights[ends < -0.3].sum() > 0.05
    assert person.forecast.path_radius[0, -1] > 0.6


def test_a_forecast_made_late_knows_no_later_frame(stored, rng):
    clouds = visit(rng, corner((1, 0))) * 2
    prompt, late = Room(stored, Radar(0.1)), Room(stored, Radar(0.1))
    now = len(clouds) // 2 + CORNER - 5
    [[expected]] = prompt.forecast([prompt.track(cloud) for cloud in clouds[: now + 1]][-1:])
    [[person]] = late.forecast([[late.track(cloud) for cloud in clouds][now]])
    np.testing.assert_array_equal(person.forecast.path, expected.forecast.path)


def test_moving_on_the_spot_has_no_route_and_teaches_none(rng):
    lunges = np.column_stack([np.zeros(100), 3 + 0.35 * np.sin(np.arange(100) / 4)])
    learnt = Routes(0.1, 5, 10)
    assert not any(found(along(rng, lunges) + exercise(rng, (0, 3), 20), learnt))
    assert learnt.memory.added == 0


def test_a_room_can_be_told_to_remember_nothing(rng):
    frames = found(visit(rng, corner((1, 0))) * 2, Routes(0.1, 5, 10, remember=False))
    assert {len(route.paths) for route in frames if route} == {1}


def test_the_region_widens_for_someone_who_keeps_turning(rng):
    angles = np.arange(300) / 8
    places = np.column_stack([0.8 * np.cos(angles), 3 + 0.8 * np.sin(angles)])
    frames = found(along(rng, places), Routes(0.1, 5, 10, remember=False))
    missed_by = abs([route.paths[0, -1] for route in frames[100:-10]] - places[110:] @ (1, 1j))
    assert np.mean(missed_by < frames[15].radius_m[-1]) < 0.5
    assert np.mean(missed_by < [route.radius_m[-1] for route in frames[100:-10]]) > 0.8


def test_the_memory_keeps_only_the_latest(rng, monkeypatch):
    monkeypatch.setattr(routes, "MOST_STRETCHES", 150)
    left, right = corner((1, 0)), corner((-1, 0))
    assert errors(rng, [left] * 6 + [right] * 3, right)[CORNER - 5] < 0.5


@pytest.mark.parametrize(("period_s", "future"), [(0.05, 10), (0.04, 50), (0.25, 8), (1.0, 1)])
def test_any_frame_rate_and_horizon(rng, period_s, future):
    tracker, learnt, frames = Tracker(period_s), Routes(period_s, 5, future), round(9 / period_s)
    places = np.column_stack([np.zeros(frames), 2 + 0.5 * period_s * np.arange(frames)])
    for cloud in walk(rng, places[0], places[-1], frames):
        cloud[:, 3] = 0.5
        tracker.step(cloud)
        last = learnt.step(tracker.people)
    gone = last[1].weights @ last[1].paths[:, -1] - places[-1] @ (1, 1j)
    assert gone == pytest.approx(0.5j * future * period_s, rel=0.4)


@given(seeds, st.floats(0, 6.28), st.booleans())
def test_a_trails_path_turns_and_mirrors_with_it(seed, angle, mirrored):
    def moved(values):
        return np.exp(1j * angle) * (values.conj() if mirrored else values)

    def onward(velocities):
        trail = Trail(0.1, 0)
        for place, velocity in zip(0.1 * velocities.cumsum(), velocities, strict=True):
            trail.extend(np.array([place.real, place.imag, velocity.real, velocity.imag]))
        return trail.onward(np.arange(1, 11) / 10)

    velocities = np.random.default_rng(seed).normal(0, 0.2, (40, 2)).cumsum(0) @ (1, 1j)
    np.testing.assert_allclose(onward(moved(velocities)), moved(onward(velocities)), atol=1e-9)


@given(seeds, st.integers(1, 50), st.integers(1, 30))
def test_sharing_paths_among_futures_keeps_their_mean(seed, paths, samples):
    rng = np.random.default_rng(seed)
    places, chances = rng.normal(size=(paths, 10, 2)) @ (1, 1j), rng.dirichlet(np.ones(paths))
    weights = np.sort(rng.dirichlet(np.full(samples, 0.1)))[::-1]
    shared = shared_out(places, chances, weights)
    assert np.isfinite(shared).all()
    np.testing.assert_allclose(weights @ shared, chances @ places, atol=1e-3)
