"""What a room adds for a model of any radar: a walker's steps, and the floor."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import make_spec
from hypothesis import given
from hypothesis import strategies as st
from scenes import exercise, walk

from mmpred_models.body.skeleton import HUMAN36M
from mmpred_models.forecast import Forecast
from mmpred_radar import Radar, Room
from mmpred_radar.motion.bodies import ANKLE_HEIGHT_M, bones_of, facing_of, turned_by
from mmpred_radar.rooms.strides import in_stride

JOINT = {name: index for index, name in enumerate(HUMAN36M.joints)}
ANKLES = [JOINT["left_ankle"], JOINT["right_ankle"]]
SPEC = make_spec().with_sensor(any_radar=True, height_m=1.0)
STANDING = np.array(
    [
        (0, 0, 0),
        *((x, 0, z) for x in (-0.1, 0.1) for z in (0, -0.43, -0.85)),
        *((0, 0, z) for z in (0.25, 0.5, 0.6, 0.7)),
        *((x, 0, z) for x in (0.18, -0.18) for z in (0.48, 0.2, -0.05)),
    ],
    np.float32,
)
"""Facing the radar."""


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def gliding(pose=STANDING, velocity=(0, 0), windows=1, height=0.0):
    """As a model forecasts a walker: one pose all the way."""
    places = np.arange(-4, 11)[:, None] * np.array([*velocity, 0]) / 10 + (0, 3, height)
    fields = (
        np.tile(pose, (2, 10, 1, 1)),
        np.tile(pose, (5, 1, 1)),
        np.array([0.6, 0.4]),
        np.full((10, 17), 0.1),
        True,
        places[:5],
        np.array([places[5:]] * 2),
        np.full(10, 0.3),
        True,
    )
    return Forecast(*(np.array([field] * windows) for field in fields))


def model(spec=SPEC):
    """It stands a pelvis at its points' mean height, and notes the heights that it was shown."""
    shown = []

    def predict_cropped(windows, samples, seed):
        shown.append(windows[..., 2][windows.any(-1)].mean())
        return gliding(windows=len(windows), height=shown[-1])

    fake = SimpleNamespace(spec=spec, has_path=True, shown=shown, predict_cropped=predict_cropped)
    fake.crop, fake.noise, fake.require_radar = lambda frames: frames, lambda *_: None, lambda: fake
    return fake


def raised(clouds, metres):
    return [cloud + np.array([0, 0, metres, 0, 0]) for cloud in clouds]


def pushed(room, clouds):
    return [room.push(cloud) for cloud in clouds]


def test_a_walker_faces_their_way_and_takes_steps_on_the_floor(rng):
    frames = pushed(Room(model(), Radar(0.1, 1.3)), walk(rng, (-3, 2), (3, 8), 85))[15:]
    assert all(person.steps_inferred for [person] in frames)
    forecasts = [person.forecast for [person] in frames]
    poses = np.array([forecast.history[0, -1] for forecast in forecasts])
    np.testing.assert_allclose(facing_of(poses), 0.75 * np.pi, atol=0.4)
    leads = np.diff(poses[:, ANKLES, :2], axis=1)[:, 0] @ (0.707, 0.707)
    assert np.count_nonzero(np.diff(leads > 0)) / 7 == pytest.approx(1.6, abs=0.2)
    assert np.abs(leads).max() == pytest.approx(0.62, abs=0.1)
    feet = poses[:, ANKLES, 2].min(1) + [person.position[2] for [person] in frames]
    np.testing.assert_allclose(feet, ANKLE_HEIGHT_M - 1.3, atol=1e-3)
    # Each forecast's first pose is the next one's present, so the legs never change sides.
    foreseen = np.array([forecast.futures[0, 0, 0] for forecast in forecasts])
    assert np.linalg.norm(foreseen[:-1] - poses[1:], axis=2).max() < 0.15


def test_only_walkers_get_steps_and_only_from_a_model_of_any_radar(rng):
    for spec, clouds in [
        (SPEC, exercise(rng, (0, 3), 30)),
        (SPEC.with_sensor(any_radar=False), walk(rng, (0, 5), (0, 2), 30)),
    ]:
        [person] = pushed(Room(model(spec), Radar(0.1)), clouds)[-1]
        assert not person.steps_inferred
        np.testing.assert_array_equal(person.forecast.history[0, -1], STANDING)


@given(st.floats(0, 2.5), st.floats(-3, 3), st.floats(-3, 3), st.floats(0, 100))
def test_steps_keep_the_bones_the_path_and_the_models_region(speed, way, facing, strides):
    pose = turned_by(STANDING[None], np.array([facing]))[0]
    before = gliding(pose, (speed * np.cos(way), speed * np.sin(way)))
    after = in_stride(before, strides, -1.0, 0.1)
    lengths = [np.linalg.norm(bones_of(each.futures), axis=-1) for each in (before, after)]
    np.testing.assert_allclose(*lengths, atol=1e-4)
    np.testing.assert_array_equal(after.path[..., :2], before.path[..., :2])
    moved = np.linalg.norm(after.mean - before.mean, axis=-1)
    assert (after.radius >= moved + before.radius - 1e-6).all()


@pytest.mark.parametrize("posture", ["lying", "sitting"])
def test_nobody_who_is_not_upright_is_made_to_walk(posture):
    pose = STANDING[:, [0, 2, 1]].copy()
    if posture == "sitting":
        pose = STANDING.copy()
        pose[[2, 3, 5, 6]] += (0, -0.43, 0.43)
    before = gliding(velocity=(1, 0))
    before = replace(before, futures=np.broadcast_to(pose, before.futures.shape))
    after = in_stride(before, 0.3, -1.0, 0.1)
    np.testing.assert_allclose(after.futures, before.futures, atol=1e-5)
    np.testing.assert_array_equal(after.path, before.path)


def test_a_raised_arm_stays_raised():
    pose, arm = STANDING.copy(), [JOINT["left_elbow"], JOINT["left_wrist"]]
    pose[arm, 2] = (0.76, 1.01)
    after = in_stride(gliding(pose, (0, -1)), 0.0, -1.0, 0.1).futures[0, 0]
    np.testing.assert_allclose(after[:, arm], np.tile(pose[arm], (10, 1, 1)), atol=1e-5)
    assert np.ptp(after[:, JOINT["right_wrist"], 1]) > 0.2


@pytest.mark.parametrize("walking", [True, False])
@pytest.mark.parametrize("higher_m", [1.2, -0.9])
def test_a_radar_of_unknown_height_is_levelled_by_its_people(rng, walking, higher_m):
    clouds = walk(rng, (0, 5), (0, 2 if walking else 5), 30)
    room = Room(fake := model(), Radar(0.1))
    [person] = pushed(room, raised(clouds, -higher_m))[-1]
    np.testing.assert_allclose(fake.shown, 0.15, atol=0.25)
    assert person.position[2] == pytest.approx(-higher_m, abs=0.3)


@pytest.mark.parametrize("first", ["walks in", "stands", "sits"])
def test_getting_down_is_not_levelled_away(rng, first):
    start = walk(rng, (0, 6 if first == "walks in" else 3), (0, 3), 100)
    lower_m = 0.4 if first == "sits" else 0.8
    clouds = raised(start, -lower_m * (first == "sits")) + raised(start[-1:] * 700, -lower_m)
    room = Room(fake := model(), Radar(0.1))
    room.forecast([room.track(cloud) for cloud in clouds][-1:])
    assert fake.shown[-1] == pytest.approx(start[-1][:, 2].mean() - lower_m, abs=0.01)


def test_a_given_height_is_believed(rng):
    room = Room(fake := model(), Radar(0.1, 1.0))
    pushed(room, raised(walk(rng, (0, 5), (0, 2), 30), -0.7))
    assert fake.shown[-1] == pytest.approx(-0.6, abs=0.1)
