"""`mmpred run`, `ablate` and the commands that look after their results."""

import csv
import sqlite3
from contextlib import closing

import pytest
from helpers import TRAINING, Project, stages_run_by_dvc, tiny_params

from flows.study import COLUMNS, Cell, Footing, write_tables
from mmpred_models.core.errors import InputError

ALWAYS = {"manifest", "publish"}
STUDY = """
description: A test.
set: {sampler.enabled: false, evaluation.splits: [validation]}
variants:
  broken:
    forecasters.gst.training.batch: 8
    forecasters.gst.training.lr: 10000
    forecasters.gst.training.weight_decay: 10000
  one-step: {sampling.steps: 1}
  five-steps: {sampling.steps: 5}
"""


def test_runs_share_the_cache_with_dvc_and_each_other_and_survive_cleaning(project):
    change = ("-S", "sampler.training.lr=0.01")
    with (
        project.start("mmpred", "run", "--name", "a", *change) as first,
        project.start("mmpred", "run", "--name", "b", *change) as second,
    ):
        assert (first.wait(300), second.wait(300)) == (0, 0)
    assert "runs/a/report.html" in first.output()
    assert project.json("runs/a/metrics.json") == project.json("runs/b/metrics.json")
    assert project.json("runs/a/metrics.json") != project.json("metrics.json")
    ran = [project.stages_run_in(name) & TRAINING for name in "ab"]
    assert sorted(ran, key=len) == [set(), {"train_sampler"}]
    assert len(project.mlflow_runs()) == 1

    # A failed attempt under the same name leaves the finished run as it was.
    output = project.run("mmpred", "run", "--name", "a", "-S", "sampler.lr=1", fails=True)
    assert "sampler.lr is not a setting" in output
    assert "Traceback" not in output
    assert project.json("runs/a/metrics.json") == project.json("runs/b/metrics.json")

    project.run("mmpred", "remove", "a")
    project.run("mmpred", "gc")
    assert [line.split()[:2] for line in project.run("mmpred", "runs").splitlines()[3:-1]] == [
        ["b", "finished"]
    ]
    project.set(**{"sampler.training.lr": 0.01})
    assert stages_run_by_dvc(project.run("dvc", "repro")) == ALWAYS
    assert len(project.mlflow_runs()) == 1
    assert "Freed 0.0" not in project.run("mmpred", "gc"), "the first sampler is no longer needed"


def test_cleaning_a_project_in_git_keeps_what_its_commits_need(project):
    project.run("git", "init")
    project.run("dvc", "config", "--unset", "core.no_scm")
    project.run("git", "add", "dvc.yaml", "dvc.lock", "params.yaml", ".dvc/config")
    project.run(
        "git", "-c", "user.name=Test", "-c", "user.email=t@example.invalid", "commit", "-mA"
    )
    (project.path / "dvc.lock").unlink()
    assert "Freed 0.0" in project.run("mmpred", "gc")
    project.run("git", "update-ref", "-d", "HEAD")
    assert "Freed 0.0" not in project.run("mmpred", "gc")


def test_a_study_goes_on_past_a_failed_variant_and_shares_its_stages(project):
    (project.path / "study.yaml").write_text(STUDY)
    output = project.run("mmpred", "ablate", "study.yaml", "--name", "s", fails=True)
    assert "1 of 3 runs failed:\n  s/broken-seed0: train_forecaster failed" in output
    assert project.stages_run_in("s/five-steps-seed0") == ALWAYS | {"export", "evaluate", "report"}

    with (project.path / "runs/s/table.csv").open() as file:
        table = {row["variant"]: row for row in csv.DictReader(file)}
    ade = project.json("runs/s/five-steps-seed0/metrics.json")["validation"]["ade"]
    assert (list(table), float(table["five-steps"]["ade"])) == (["one-step", "five-steps"], ade)
    assert f"| five-steps | simulated | validation | 1 | {ade:.4f} |" in project.text(
        "runs/s/table.md"
    )
    with closing(sqlite3.connect(project.path / "mlflow.db")) as database:
        children = database.execute(
            "select params.value, parent.name from tags join params using (run_uuid)"
            " join runs parent on parent.run_uuid = tags.value"
            " where tags.key = 'mlflow.parentRunId' and params.key = 'sampling.steps'"
        )
        assert sorted(children) == [("1", "s"), ("5", "s")]


def test_a_studys_table_gives_the_mean_and_spread_over_seeds(tmp_path):
    for name, value in (("a", 0.1), ("b", 0.3)):
        (tmp_path / name).mkdir()
        scores = ", ".join(f'"{column}": {value}' for column in COLUMNS)
        (tmp_path / name / "metrics.json").write_text(
            f'{{"dataset": "mars", "test": {{{scores}}}}}'
        )
    rows = write_tables(tmp_path, {"M1": [tmp_path / "a", tmp_path / "b"]})
    assert rows[1][:5] == ["M1", "mars", "test", "2", "0.2000 ± 0.1414"]


def test_the_wrong_folder_is_explained(tmp_path):
    (tmp_path / "empty").mkdir()
    assert "not an mmpred project" in Project(tmp_path / "empty").run("mmpred", "run", fails=True)


def test_init_overwrites_nothing(trained):
    assert "already has dvc.yaml" in trained.run("mmpred", "init", ".", fails=True)


@pytest.mark.parametrize(
    ("edited", "named"), [("tasks", "tasks"), ("data/manifest.json", "raw data")]
)
def test_a_study_does_not_compare_runs_across_an_edit(tmp_path, edited, named):
    (tmp_path / "data").mkdir()
    for name in ("tasks", "mmpred_models", "data/manifest.json"):
        (tmp_path / name).write_text("before")
    footing, cell = Footing(), Cell("M1", tiny_params(), None)
    footing.check(cell, tmp_path)
    footing.check(cell, tmp_path)
    (tmp_path / edited).write_text("after")
    with pytest.raises(InputError, match=f"{named} changed during the study"):
        footing.check(cell, tmp_path)
