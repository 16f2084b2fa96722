"""TPR's refiners earn their place: they lower the error of poses that they have not trained on."""

from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import TINY, Project, make_spec, motions, settings_of

from mmpred_models.body.poses import from_pelvis, mpjpe_mm
from mmpred_models.body.typical import typical
from mmpred_models.branches import Branches
from mmpred_models.refiners import recall
from mmpred_models.saving.storage import read_description, read_weights
from mmpred_models.tpr.pose import Coarse, PoseRegressor
from mmpred_radar.simulator.movements import Person
from tasks.datasets import simulated
from tasks.runtime.yaml_files import read_yaml
from tasks.training.windows import Windows


def test_the_trained_refiner_lowers_the_error_on_the_test_split(tmp_path, monkeypatch):
    # Each take repeats one routine, facing the radar, from a new place and in a new room.
    perform = Person.perform
    monkeypatch.setattr(Person, "perform", lambda *a: perform(*a[:-1], np.random.default_rng(0)))
    monkeypatch.setattr(simulated, "TURNED_DEG", 0)
    project = Project(tmp_path / "project").create()
    project.write_params(
        read_yaml(Path(TINY))["set"]
        | {
            "datasets.simulated.people": 1,
            "datasets.simulated.movements": ["squat", "bow"],
            "datasets.simulated.train_frames": 300,
            "datasets.simulated.eval_frames": 300,
            "pose.training.epochs": 12,
        }
    )
    project.stages("ingest", "window", "train_pose", "train_refine")
    data = project.path / "data"
    windows = Windows(torch.device("cpu"), data / "windows")
    branches = Branches(
        windows.spec, *map(read_description, (data / "pose", data / "refine")), None
    )
    read_weights(data / "pose", branches.pose)
    read_weights(data / "refine", branches.refine)
    test = windows.split("test")
    clouds, truth = windows.clouds(test, branches.points), windows.history(test)
    coarse = mpjpe_mm(branches.pose(clouds).poses, truth).mean()
    assert mpjpe_mm(branches(clouds).history, truth).mean() < 0.97 * coarse


def misjudged(histories):
    return from_pelvis(histories + 0.015 * torch.randn_like(histories[:, :1]))


def test_recall_mends_a_known_body_and_leaves_a_stranger_alone():
    torch.manual_seed(0)
    spec, routine = make_spec(), motions([0]).view(-1, 5, 17, 3)
    known = from_pelvis(routine + 0.002 * torch.randn(20, *routine.shape)).flatten(0, 1)
    refiner = recall.Refiner(spec, PoseRegressor(spec), memories=128)
    refiner.prepare(known, misjudged(known))

    def error_left(truth):
        coarse = misjudged(truth)
        refined = refiner(Coarse(coarse, None), coarse)
        return mpjpe_mm(refined, truth).mean() / mpjpe_mm(coarse, truth).mean()

    assert error_left(known) < 0.7
    assert error_left(known + from_pelvis(0.2 * torch.randn(17, 3))) < 1.05


@pytest.mark.parametrize("rows", [3, 25, 400])
def test_no_memory_is_a_recorded_row_however_many_are_asked_for(rows):
    kept = typical(torch.eye(rows), 64)
    assert kept.shape == (64, rows)
    assert kept.max() <= 1 / min(rows, 10) + 1e-6


@pytest.mark.parametrize(
    ("overrides", "name"),
    [
        ({}, "recall"),
        ({"refine.network.memories": 64}, "recall"),
        ({"refine.network.width": 32}, "diffusion"),
        ({"refine.network": {"blocks": 2}}, "diffusion"),
    ],
)
def test_a_refiners_setting_from_the_last_release_still_picks_it(overrides, name):
    assert settings_of("mars", (), overrides).values["refine"]["network"]["name"] == name
