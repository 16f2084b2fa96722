"""`mmpred evaluate`."""

import shutil
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, Project, make_spec, random_model, tiny_params

from flows.evaluation import command, data
from flows.evaluation.request import request
from mmpred_models import Forecaster
from mmpred_models.errors import InputError
from mmpred_models.saving.storage import write_network
from mmpred_models.spec import Seen
from tasks.data.frames import FrameTable
from tasks.data.layouts import write_own

FORMAT_1 = ROOT / "tests/format1/model"
SMALL = [f"datasets.simulated.{each}" for each in ("people=2", "train_frames=20", "eval_frames=19")]


def asking(folder, dataset, *overrides, raw=None, every_split=None):
    return request(folder, FORMAT_1, dataset, raw, list(overrides), every_split)


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    """A radar at 20 Hz, twice the model's rate."""
    write_own(folder := tmp_path_factory.mktemp("own"), people=1, takes=3, seconds=4)
    return folder


def ingested(folder, asked):
    command._gather(folder, folder, asked)
    with chdir(folder):
        command._ingest(asked)
    return chdir(folder)


def test_on_its_own_data_a_model_scores_as_its_run_did(project):
    project.run("mmpred", "evaluate", "data/model", "--name", "again", "-o", "again.json")
    assert project.text("again.json") == project.text("metrics.json")
    assert "people scored were trained on" in project.text("runs/again/report.html")
    assert project.mlflow_runs() == [("again", "FINISHED")]


def test_the_last_releases_model_is_scored_on_one_recording_outside_a_project(recordings, tmp_path):
    shutil.copytree(recordings / "person1/take1", tmp_path / "here/walk")
    here = Project(tmp_path / "here")
    options = ("--dataset", "own", "--raw", "walk", "-o", "m.json", "--forecasts", "f.npz")
    output = here.run("mmpred", "evaluate", FORMAT_1, *options)
    metrics, saved = here.json("m.json"), np.load(here.path / "f.npz")
    assert list(metrics) == ["dataset", "test", "samples"]
    assert metrics["dataset"] == "own, simulated, model trained on simulated"
    # 4 s at the model's 10 Hz, in windows of 19 frames that start 5 apart.
    assert (metrics["test"]["windows"], metrics["samples"]) == (5, 3)
    assert saved["futures"].shape == (5, 3, 10, 17, 3)
    errors = (saved["futures"] - saved["true_future"][:, None]).reshape(5, 3, 10, -1)
    ade = np.linalg.norm(errors, axis=-1).mean(2).min(1).mean()
    assert ade == pytest.approx(metrics["test"]["ade"], abs=1e-4)
    held = np.array(Forecaster.load(FORMAT_1).spec.source.mean_pose) - saved["true_future"]
    blind = np.linalg.norm(held.reshape(5, 10, -1), axis=-1).mean()
    assert blind == pytest.approx(metrics["test"]["blind_ade"], abs=1e-4)
    report = here.text(output.rpartition("Report: ")[2].strip())
    assert "The model was trained on <b>simulated</b>" in report
    assert [status for _, status in here.mlflow_runs()] == ["FINISHED"]


def test_the_model_decides_the_windows_and_rate_whatever_the_project_says(tmp_path):
    (tmp_path / "params.yaml").write_text(
        "{samples: 7, history: truth, datasets.own.rate_hz: 5, datasets.own.windows.future: 3, "
        "datasets.own.height_m: 2.0}"
    )
    asked = asking(tmp_path, "own")
    assert (asked.settings["samples"], asked.settings["history"]) == (3, "refined")
    assert (asked.block["rate_hz"], asked.block["windows"]["future"]) == (10, 10)
    assert asked.block["height_m"] == 2
    assert asking(tmp_path, "own", "samples=5").settings["samples"] == 5


def test_a_runs_model_is_scored_with_the_runs_settings_on_the_runs_data_only(tmp_path):
    model = shutil.copytree(FORMAT_1, tmp_path / "run/data/model")
    (tmp_path / "run/dvc.yaml").touch()
    (tmp_path / "run/params.yaml").write_text("{seed: 4, datasets.simulated.people: 2}")
    asked = request(tmp_path, model, None, None, [], None)
    assert (asked.settings["seed"], asked.block["people"], asked.as_trained) == (4, 2, True)
    changed = request(tmp_path, model, None, None, ["datasets.simulated.people=3"], None)
    assert not changed.as_trained
    assert request(tmp_path, model, "mars", None, [], None).settings["seed"] == 0


@pytest.mark.parametrize(
    ("dataset", "overrides", "complaint"),
    [
        ("mmbody", [], "takes 10 frames a second, and mmbody is read at 15"),
        ("own", ["datasets.own.rate_hz=20"], "own is read at 20"),
        ("humaneva", [], "takes radar frames, and humaneva has none"),
        ("marz", [], "there is no dataset 'marz'"),
        ("mars", ["training.lr=1"], "training.lr cannot be changed for a finished model"),
        ("mars", ["datasets.mars.windows.future=5"], "future cannot be changed"),
        ("mars", ["datasets.own.rate_hz=5"], "rate_hz cannot be changed"),
        ("mars", ["left_out=subject2"], "left_out cannot be changed"),
        ("mars", ["evaluation.split=[test]"], "Did you mean evaluation.splits"),
    ],
)
def test_what_cannot_be_scored_is_refused(tmp_path, dataset, overrides, complaint):
    with pytest.raises(InputError, match=complaint):
        asking(tmp_path, dataset, *overrides)


def test_a_model_of_poses_needs_the_same_skeleton(tmp_path):
    model = random_model(tiny_params(history="truth"))
    write_network(tmp_path / "model", model.description, model)
    assert (
        request(tmp_path, tmp_path / "model", "mars", None, [], None).settings["history"] == "truth"
    )
    with pytest.raises(InputError, match="humaneva has another skeleton, of 15 joints"):
        request(tmp_path, tmp_path / "model", "humaneva", None, [], None)


def test_a_failure_leaves_nothing_and_a_training_run_is_never_replaced(tmp_path):
    (tmp_path / "runs/kept").mkdir(parents=True)
    (tmp_path / "runs/kept/dvc.yaml").touch()
    for name, output, complaint in (
        ("kept", None, "holds a training run"),
        (None, Path("radar.csv"), "must end in .json"),
        (None, tmp_path / "absent/m.json", "cannot write"),
        (None, None, "found no mars recordings"),
    ):
        with pytest.raises(InputError, match=complaint):
            command.evaluate(tmp_path, asking(tmp_path, "mars"), name, output, None)
    assert [*(tmp_path / "runs").iterdir()] == [tmp_path / "runs/kept"]


def test_recordings_are_all_scored_unless_they_may_have_been_trained_on(recordings, tmp_path):
    asked = asking(tmp_path, "own", raw=recordings)
    assert asked.every_split
    assert not asking(tmp_path, "own", "datasets.own.test=[person1/take1]").every_split
    assert not asking(tmp_path, "mars").every_split
    with ingested(tmp_path, asked):
        assert data.write_windows(asked, make_spec()) == {"test": 15}


def test_a_higher_radars_frames_are_given_from_the_models_height(recordings, tmp_path):
    with ingested(tmp_path, asking(tmp_path, "own", "datasets.own.height_m=1.5", raw=recordings)):
        before = np.concatenate([*FrameTable(Path("data/ingested/frames"))])
        data.level_with_model(make_spec())
        after = np.concatenate([*FrameTable(Path("data/ingested/frames"))])
    np.testing.assert_allclose(after, before + np.array([0, 0, 0.5, 0, 0]), atol=1e-5)


def test_a_score_without_doppler_says_so(recordings, tmp_path):
    walk = shutil.copytree(recordings / "person1/take1", tmp_path / "walk")
    table = pd.read_csv(walk / "radar.csv").drop(columns="doppler")
    table.to_csv(walk / "radar.csv", index=False)
    with ingested(tmp_path, asked := asking(tmp_path, "own", raw=walk)):
        assert "without the Doppler" in data.provenance(asked, make_spec()).marks[-1]


def test_whoever_was_left_out_of_the_model_is_scored_as_a_new_person(tmp_path):
    asked, spec = asking(tmp_path, "simulated", *SMALL), make_spec()
    spec = spec.with_source(marks=["simulated", "person2 left out"])
    with ingested(tmp_path, asked):
        data.write_windows(asked, spec)
        windows = pd.read_parquet("data/windows/windows.parquet")
        assert data.provenance(asked, spec).marks == spec.marks
        everything = data.provenance(replace(asked, every_split=True), spec)
    assert set(windows["split"][windows["subject"] == "person2"]) == {"new_validation", "new_test"}
    assert everything.marks[-1] == "with any training data"


def test_a_left_out_person_whom_an_earlier_training_saw_is_marked_as_not_new(tmp_path):
    seen = [Seen(dataset="simulated", subjects=["person1", "person2"], actions=["bow"])]
    marks = ["simulated", "person2 left out", "squat left out"]
    spec = make_spec().with_source(marks=marks, seen=seen)
    with ingested(tmp_path, asked := asking(tmp_path, "simulated", *SMALL)):
        assert {"new_action_test", "new_both_test"} < data.write_windows(asked, spec).keys()
        assert data.provenance(asked, spec).marks == [*marks, "person2 is not new to the model"]
