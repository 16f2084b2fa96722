"""Kills, edits and a full disk: nothing is lost, and nothing is stale."""

import math
import os
import resource
import signal
import threading

import pytest
from helpers import wait_for

from flows import stages
from mmpred_models.errors import InputError

LONG = {"samplers.distilled.training.epochs": 24}
STAGE = ("dvc", "repro", "train_sampler")
WEIGHTS = "data/sampler/weights.safetensors"


def wait_for_epoch(project, folder="."):
    (project.path / folder / "logs/train_sampler.log").unlink(missing_ok=True)
    wait_for(lambda: "Epoch 2/" in project.text(f"{folder}/logs/train_sampler.log"))


def test_a_killed_training_resumes_to_the_same_weights_and_only_for_the_same_inputs(project):
    project.set(**LONG)
    with project.start(*STAGE) as dvc:
        wait_for_epoch(project)
        dvc.kill()
        wait_for(lambda: not project.processes(), 5)
    assert not (project.path / "data/sampler").exists()

    def first_lines():
        project.run("python", "-m", "tasks.manifest")
        with project.start("python", "-m", "tasks.train_sampler"):
            wait_for_epoch(project)
        return project.text("logs/train_sampler.log")

    project.set(seed=1)
    assert "Epoch 1/" in first_lines()
    project.set(seed=0)
    project.own_code()
    source = project.text("mmpred_models/samplers/distilled.py")
    project.append("mmpred_models/samplers/distilled.py")
    assert "Epoch 1/" in first_lines()
    (project.path / "mmpred_models/samplers/distilled.py").write_text(source)

    assert "Resuming after epoch" in project.run(*STAGE)
    resumed = (project.path / WEIGHTS).read_bytes()
    assert "Resuming" not in project.run(*STAGE, "--single-item", "--force")
    assert (project.path / WEIGHTS).read_bytes() == resumed


@pytest.mark.parametrize("stop", ["kill", "ctrl-c"])
def test_stopping_a_run_leaves_no_process_and_no_partial_output(project, stop):
    with project.start(
        "mmpred", "run", "--name", "a", "-S", "samplers.distilled.training.epochs=5000"
    ) as run:
        wait_for_epoch(project, "runs/a")
        if stop == "kill":
            run.kill()
        else:
            os.killpg(run.pid, signal.SIGINT)
        assert run.wait(30) != 0
        wait_for(lambda: not project.processes(), 5)
    assert "Traceback" not in run.output()
    assert not (project.path / "runs/a/data/sampler").exists()
    assert "unfinished" in project.run("mmpred", "runs")


def test_an_edit_of_the_code_during_a_stage_is_not_credited_with_its_result(project):
    project.own_code()
    project.set(**LONG)
    with project.start(*STAGE) as dvc:
        wait_for_epoch(project)
        project.append("tasks/train_sampler.py")
        assert dvc.wait(120) != 0
    assert "tasks/train_sampler.py changed while the stage ran" in dvc.output()
    assert not (project.path / "data/sampler").exists()


def test_an_edit_of_the_settings_during_a_stage_is_not_credited_with_its_result(project):
    project.set(**LONG)
    with project.start("dvc", "repro") as dvc:
        wait_for_epoch(project)
        project.set(**{"samplers.distilled.training.lr": 0.5})
        assert dvc.wait(120) != 0
    assert "params.yaml changed after manifest planned this stage" in dvc.output()
    assert project.json("data/plans/train_sampler.json")["settings"]["training"]["lr"] != 0.5
    assert not (project.path / "mlflow.db").exists()


def test_an_edit_between_stages_is_not_published(project):
    project.set(**{"pose.training.lr": 0.5})
    output = project.run("dvc", "repro", "-s", "publish", fails=True)
    assert "params.yaml changed after manifest planned this stage" in output
    assert not (project.path / "mlflow.db").exists()


def test_a_full_disk_is_explained_and_keeps_the_earlier_result(project):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))

    before = (project.path / WEIGHTS).read_bytes()
    project.set(**{"samplers.distilled.training.lr": 0.01})
    project.stages("manifest")
    output = project.run(*STAGE, "--single-item", fails=True, preexec_fn=little_room)
    assert "the disk is full" in output
    assert "Traceback" not in output
    project.run("dvc", "checkout", "data/sampler")
    assert (project.path / WEIGHTS).read_bytes() == before


def test_a_run_stops_when_the_disk_fills_even_if_dvc_hangs(project, monkeypatch):
    def fill_the_disk_and_hang(*_):
        monkeypatch.setattr("flows.project.LEAST_FREE_BYTES", math.inf)
        released.wait()

    released = threading.Event()
    monkeypatch.setattr(stages.Graph, "_run", fill_the_disk_and_hang)
    monkeypatch.setattr(stages, "STOP_S", 0.1)
    with pytest.raises(InputError, match="the disk is full"):
        stages.Graph(project.path).reproduce("export", print)
    released.set()
