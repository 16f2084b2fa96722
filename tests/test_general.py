"""The model that comes with mmpred, on simulated people whom it has not seen."""

import numpy as np
import pandas as pd
import pytest
from helpers import simulate
from typer.testing import CliRunner

from flows.cli import app
from mmpred_models import Forecaster
from mmpred_models.body.skeleton import HUMAN36M
from mmpred_models.clouds.windowing import pad
from mmpred_models.saving.folder import find_model
from mmpred_radar import Radar, Room
from mmpred_radar.motion.bodies import facing_of

SEEDS = range(100, 104)
joint = HUMAN36M.joints.index


@pytest.fixture(scope="module")
def general():
    return Forecaster.load("general")


def read(general, movement, frames=100):
    """The present poses in the room, estimated and true, wherever someone is seen."""
    found, true = [], []
    for seed in SEEDS:
        clouds, poses = simulate(frames, movement, seed)
        windows = np.stack([pad(clouds)[start : start + 9] for start in range(frames - 8)])
        forecast = general.predict(windows, crowds=False)
        found.append((forecast.history + forecast.position[:, :, None])[forecast.seen, -1])
        true.append(poses[8:][forecast.seen])
    return np.concatenate(found), np.concatenate(true)


def test_it_is_small_and_learnt_from_nothing_that_it_may_not(general):
    assert sum(file.stat().st_size for file in find_model("general").iterdir()) <= 10_000_000
    assert {each.dataset for each in general.spec.source.seen} == {"mars", "mocap"}


def test_a_walker_faces_their_way_from_one_window_alone(general):
    found, true = read(general, "walk")
    assert (np.cos(facing_of(found) - facing_of(true)) > np.cos(np.pi / 4)).mean() > 0.8
    assert np.median(np.linalg.norm(found[:, 0] - true[:, 0], axis=1)) < 0.2


@pytest.mark.parametrize(
    ("movement", "moved", "least_m"),
    [
        ("squat", "pelvis", 0.1),
        ("sit", "pelvis", 0.15),
        ("fall", "head", 0.6),
        ("raise_arms", "left_wrist", 0.4),
    ],
)
def test_a_joint_goes_down_and_up_with_the_true_one(general, movement, moved, least_m):
    found, true = (poses[:, joint(moved), 2] for poses in read(general, movement))
    low, high = true < np.percentile(true, 20), true > np.percentile(true, 80)
    assert found[high].mean() - found[low].mean() > least_m


def test_a_high_radar_needs_no_height(general):
    clouds, poses = simulate(80, "walk", SEEDS[0])
    room, rise = Room(general, Radar(0.1)), np.array([0, 0, 1.2, 0, 0])
    [person] = [room.push(cloud - rise) for cloud in clouds][-1]
    pose = person.forecast.history[0, -1]
    assert pose[joint("head"), 2] - pose[joint("left_ankle"), 2] > 1.1
    assert abs(person.position[2] - (poses[-1, 0, 2] - rise[2])) < 0.3


def test_the_readmes_first_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(app, ["predict", "general", "example", "--animate", "room.html"])
    assert result.exit_code == 0, result.output
    table = pd.read_parquet("example.forecasts.parquet")
    assert table["person"].nunique() == 1
    assert table["familiar"].mean() > 0.9
    assert np.ptp(table["pelvis_y"]) > 2
    assert "simulated" in (tmp_path / "room.html").read_text()
