"""`--preset general`: pretraining on the simulator, and adapting to a dataset."""

import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from bvh_files import CMU_UNIT_M, bvh_text
from helpers import Project, radar_windows, settings_of
from hypothesis import given, settings
from hypothesis import strategies as st

from mmpred_models import Forecaster
from mmpred_models.body.poses import turned
from mmpred_models.errors import InputError
from mmpred_models.saving.storage import read_tensors
from mmpred_radar.captures.example import EXAMPLE
from tasks.pretraining import steps
from tasks.settings.stage_plans import stage_settings
from tasks.settings.validation import validate
from tasks.training.mixed import MixedWindows

SMALL = {
    "history": "coarse",
    "pretraining.library.scenes": 24,
    "pretraining.epoch_windows": 256,
    "pretraining.adapting_windows": 100,
    "pretraining.encode.views": 1,
    "pretraining.pose.training.epochs": 4,
    **{f"pretraining.{part}.training.epochs": 1 for part in ("fdm", "forecaster", "sampler")},
}


def project_in(folder):
    project = Project(folder / "project").create()
    (motion := project.path / "data/raw/mocap").mkdir()
    for name, speed in (("07_01", 0.5), ("08_01", 0.7)):
        text = bvh_text(90, CMU_UNIT_M, cmu=True, t_pose=True, speed_m_s=speed)
        (motion / f"{name}.bvh").write_text(text)
    project.set(**SMALL)
    return project


@pytest.fixture(scope="module")
def pretrained(tmp_path_factory):
    project = project_in(tmp_path_factory.mktemp("pretrained"))
    project.stages(*project.graph()[:-1])
    return project


@pytest.fixture(scope="module")
def general(pretrained):
    return Forecaster.load(pretrained.path / "data/model")


def test_every_network_starts_from_its_pretrained_one(pretrained):
    for part in ("pose", "fdm", "forecaster", "sampler"):
        log = (pretrained.path / f"logs/train_{part}.log").read_text()
        assert "Starting from the pretrained network" in log


def test_the_model_says_what_it_learnt_from(general):
    assert general.spec.sensor.any_radar
    assert "pretrained on simulation" in general.spec.marks
    assert [each.dataset for each in general.spec.source.seen] == ["mocap", "mars", "simulated"]


@settings(max_examples=10)
@given(st.floats(-0.6, 0.6))
def test_a_forecast_turns_with_the_room(general, angle):
    """Cropping is along x and y, so only the body's own points are given."""
    radar, angles = torch.tensor(radar_windows(2)), torch.full((2,), angle)
    radar *= ((radar[..., :2] - torch.tensor([0, 2.2])).norm(dim=-1) < 0.55)[..., None]
    elsewhere = torch.cat([turned(radar[..., :3], angles), radar[..., 3:]], -1)
    here, there = (general.predict(each.numpy(), crowds=False) for each in (radar, elsewhere))
    for name in ("history", "position", "mean", "mean_path"):
        expected = turned(torch.tensor(getattr(here, name)), angles)
        np.testing.assert_allclose(getattr(there, name), expected, atol=2e-3)


def test_the_library_teaches_beside_the_dataset_but_never_validates(pretrained):
    data = pretrained.path / "data"
    windows = MixedWindows(torch.device("cpu"), data / "windows", data / "library", 100)
    order, own = windows.training_order(), windows.split("train")
    assert sorted(order[order < windows.library_start].tolist()) == own.tolist()
    assert (order >= windows.library_start).sum() == 100
    assert (
        torch.cat([windows.choosing(999), windows.calibrating(999)]).max() < windows.library_start
    )
    assert not windows.either_side(own).any()
    assert windows.either_side(windows.library_sample()).any()


def test_fine_tuning_keeps_the_way_of_reading_and_the_record(pretrained, general, tmp_path):
    project = Project(tmp_path / "project").create()
    project.set(init_from=str(pretrained.path / "data/model"), history="coarse")
    project.stages("ingest", "window")
    spec = project.json("data/windows/spec.json")
    assert spec["sensor"]["any_radar"]
    assert spec["source"]["home"] == general.spec.source.home
    assert "mars" in [each["dataset"] for each in spec["source"]["seen"]]


def test_interrupted_pretraining_goes_on_from_its_last_step(pretrained, tmp_path, monkeypatch):
    project = project_in(tmp_path)
    project.stages("manifest")
    shutil.copytree(pretrained.path / "data/library", project.path / "data/library")

    def train_forecaster(_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setitem(steps.STEPS, "forecaster", train_forecaster)
        with pytest.raises(KeyboardInterrupt):
            project.stages("pretrain")
    project.stages("pretrain")
    assert (project.path / "logs/pretrain.log").read_text().count("Step train_pose") == 1
    again, whole = (
        read_tensors(each.path / "data/pretrained/sampler/weights.safetensors")
        for each in (project, pretrained)
    )
    torch.testing.assert_close(again, whole)


def test_unlabelled_captures_teach_the_regressor(pretrained, tmp_path):
    project = Project(tmp_path / "project").create()
    (captures := project.path / "data/raw/unlabelled").mkdir()
    shutil.copy(EXAMPLE, captures)
    project.set(init_from=str(pretrained.path / "data/model"), history="coarse")
    losses = []
    for unlabelled in (None, {"share": 0.5}):
        project.set(unlabelled=unlabelled)
        project.stages("ingest", "window", "train_pose")
        marks = project.json("data/windows/spec.json")["source"]["marks"]
        assert ("with unlabelled captures" in marks) == bool(unlabelled)
        losses.append(pd.read_csv(project.path / "data/pose/curve.csv")["loss"].iloc[-1])
    assert losses[0] != losses[1]
    assert len(np.load(project.path / "data/windows/unlabelled.npy")) > 50

    (captures / "notes.txt").write_text("not a capture")
    with pytest.raises(InputError, match=r"notes\.txt"):
        project.stages("manifest", "window")


def shared(**overrides):
    stages = stage_settings(settings_of("mars", ["general"], overrides).values)
    return stages["simulate"], stages["pretrain"]


def test_folds_and_seeds_share_the_pretraining():
    assert shared() == shared(left_out="subject4", left_out_actions=["squat"], seed=1)


@pytest.mark.parametrize(
    ("key", "value", "group"),
    [("left_out", "subject2", "subjects"), ("left_out_actions", ["arms"], "actions")],
)
def test_the_simulator_has_not_seen_what_is_left_out(key, value, group):
    name = value if isinstance(value, str) else value[0]
    assert name in shared()[0]["fit"]["seen"][group]
    assert name not in shared(**{key: value})[0]["fit"]["seen"][group]


@pytest.mark.parametrize(
    ("dataset", "overrides", "cause"),
    [
        ("mars", {"left_out": "subject2", "left_out_actions": ["squat"]}, "every fit of the"),
        ("mars", {"init_from": "elsewhere"}, "not both"),
        ("mars", {"history": "refined"}, "set history to coarse"),
        ("humaneva", {"history": "truth"}, "takes poses"),
    ],
)
def test_what_cannot_be_pretrained_is_refused(dataset, overrides, cause):
    with pytest.raises(InputError, match=cause):
        validate(settings_of(dataset, ["general"], overrides))


def test_missing_motion_capture_is_named_before_any_work(tmp_path):
    project = Project(tmp_path / "project").create()
    project.set(**SMALL)
    with pytest.raises(InputError, match=r"found no mocap recordings in .*data/raw/mocap"):
        project.stages("manifest")
