"""`mmpred run`, `ablate` and the commands that look after their results."""

import csv
import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from helpers import ROOT, TRAINING, Project, settings_of, stages_run_by_dvc, tiny_params

from flows.experiments import Study, settings_for
from flows.project import LINKED_CACHE
from flows.runs import workspace
from flows.stages import Graph
from flows.study import Cell, Footing, plan
from flows.tables import write_tables
from mmpred_models.errors import InputError
from tasks.publishing.run_labels import RunLabels
from tasks.runtime.yaml_files import read_yaml
from tasks.settings.resolution import Resolution

ALWAYS = {"manifest", "publish"}
STUDY = """
description: A test.
set: {forecasters.gst.sampler: null, evaluation.splits: [validation]}
variants:
  broken:
    forecasters.gst.training.batch: 8
    forecasters.gst.training.lr: 10000
    forecasters.gst.training.weight_decay: 10000
  one-step: {forecasters.gst.sampling.steps: 1}
  five-steps: {forecasters.gst.sampling.steps: 5}
"""


def test_runs_share_the_cache_with_dvc_and_each_other_and_survive_cleaning(project):
    change = ("-S", "samplers.distilled.training.lr=0.01")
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
    assert project.mlflow_runs() == [("a", "FINISHED"), ("b", "FINISHED")]

    # A failed attempt under the same name leaves the finished run as it was.
    output = project.run("mmpred", "run", "--name", "a", "-S", "pose.lr=1", fails=True)
    assert output.count("pose.lr is not a setting") == 1
    assert "Traceback" not in output
    assert project.json("runs/a/metrics.json") == project.json("runs/b/metrics.json")

    project.run("mmpred", "remove", "a")
    project.run("mmpred", "gc")
    assert [line.split()[:2] for line in project.run("mmpred", "runs").splitlines()[3:-1]] == [
        ["b", "finished"]
    ]
    project.set(**{"samplers.distilled.training.lr": 0.01})
    assert stages_run_by_dvc(project.run("dvc", "repro")) == ALWAYS
    assert len(project.mlflow_runs()) == 2
    assert "Freed 0.0" not in project.run("mmpred", "gc"), "the first sampler is no longer needed"


def test_cleaning_a_project_in_git_keeps_what_its_commits_need(project):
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
            " where tags.key = 'mlflow.parentRunId' and params.key like '%gst.sampling.steps'"
        )
        assert sorted(children) == [("1", "s"), ("5", "s")]


def finished_run(folder, ade):
    scores = {"ade": ade, "fde": 2 * ade}
    (folder / "data/evaluation").mkdir(parents=True)
    for file, content in {
        "metrics.json": {"dataset": "mars", "validation": scores},
        "data/evaluation/cost.json": {"latency_ms": 5},
        "data/evaluation/breakdown.json": {"validation": {"scene": {"rain|<b>": scores}}},
    }.items():
        (folder / file).write_text(json.dumps(content))
    return folder


def test_a_studys_tables_give_the_mean_and_spread_over_seeds(tmp_path):
    runs = [finished_run(tmp_path / str(ade), ade) for ade in (0.1, 0.3, 0.5, 0.7)]
    rows = write_tables(tmp_path, {"a": runs[:2], "b": runs[2:]}, ["ade"], mean=True)
    assert rows[1] == ["a", "mars", "validation", "2", "0.2000 ± 0.1414"]
    assert (rows[3][0], rows[3][-1]) == ("mean", "0.4000 ± 0.1414")
    by_scene = (tmp_path / "by-scene.md").read_text().splitlines()
    assert (by_scene[0], by_scene[2]) == (r"| ADE / FDE | rain\|\<b\> |", "| a | 0.200 / 0.400 |")
    assert (
        r"a & mars & validation & 2 & 0.2000 $\pm$ 0.1414 \\"
        in (tmp_path / "table.tex").read_text()
    )


def test_names_stay_text_in_latex(tmp_path):
    write_tables(tmp_path, {r"[a]_1 \input{b} 5% & $^~#": [finished_run(tmp_path, 0.1)]}, [], False)
    header, _, row = (tmp_path / "by-scene.tex").read_text().splitlines()[3:6]
    assert header == r"ADE / FDE & rain\textbar{}\textless{}b\textgreater{} \\"
    assert row.startswith(
        r"{[}a]\_1 \textbackslash{}input\{b\} 5\% \& \$\textasciicircum{}\textasciitilde{}\# & 0.1"
    )


def test_a_learning_rate_is_chosen_on_validation_and_only_then_tested(tmp_path):
    study = Study.load("baselines", tmp_path)
    cell, *_ = plan(study, "s", settings_of("simulated"), {"dlow": study.variants["dlow"]}, [0])
    assert [each.params["evaluation"]["splits"] for each in cell.tries] == [["validation"]] * 2
    chosen = cell.settled(
        {
            each.labels.name: finished_run(tmp_path / str(ade), ade)
            for each, ade in zip(cell.tries, (0.3, 0.2), strict=True)
        }
    )
    assert chosen.params["forecasters"] == cell.tries[1].params["forecasters"]
    assert chosen.params["forecasters"] != cell.tries[0].params["forecasters"]
    assert "test" in chosen.params["evaluation"]["splits"]


def seeds_of(project, overrides, seeds=(), **variant):
    study = Study(description="A test.", variants={"a": variant or {"samples": 3}})
    base = settings_for(project, "simulated", [], overrides)
    return [cell.params["seed"] for cell in plan(study, "s", base, study.variants, seeds)]


def test_a_study_uses_the_seed_that_it_is_given_and_ignores_no_override(tmp_path):
    assert seeds_of(tmp_path, ["seed=3"]) == [3]
    assert seeds_of(tmp_path, [], [1, 2, 1]) == [1, 2]
    assert seeds_of(tmp_path, [], seed=4) == [4]
    assert seeds_of(tmp_path, ["training.lr=0.1"], **{"pose.training.lr": 0.2}) == [0]
    for override, seeds in (("seed=3", [1]), ("samples=5", [])):
        with pytest.raises(InputError, match=f"-S {override} would change nothing"):
            seeds_of(tmp_path, [override], seeds)
    with pytest.raises(InputError, match="variant a sets its own seed"):
        seeds_of(tmp_path, [], [1], seed=4)


def test_the_wrong_folder_is_explained(tmp_path):
    (tmp_path / "empty").mkdir()
    assert "not an mmpred project" in Project(tmp_path / "empty").run("mmpred", "run", fails=True)


def test_init_overwrites_nothing(trained):
    assert "already has dvc.yaml" in trained.run("mmpred", "init", ".", fails=True)


@pytest.mark.parametrize(
    ("edited", "named"), [("tasks/window.py", "tasks"), ("data/manifest.json", "raw data")]
)
def test_a_study_does_not_compare_runs_across_an_edit(tmp_path, edited, named):
    (tmp_path / "data").mkdir()
    (tmp_path / "tasks").mkdir()
    for name in ("tasks/window.py", "data/manifest.json"):
        (tmp_path / name).write_text("before")
    footing, cell = Footing(), Cell("M1", tiny_params(), None)
    footing.check(cell, tmp_path)
    footing.check(cell, tmp_path)
    (tmp_path / edited).write_text("after")
    with pytest.raises(InputError, match=f"{named} changed during the study"):
        footing.check(cell, tmp_path)


def test_a_missing_download_is_explained_once_and_leaves_nothing_recorded(tmp_path):
    project = Project(tmp_path / "project").create()
    output = project.run("mmpred", "run", "--dataset", "mars", "--name", "a", fails=True)
    assert output.count("found no mars recordings") == 1
    assert "Traceback" not in output
    assert not (project.path / "runs/a/dvc.lock").exists()


def test_a_stages_new_output_shares_its_bytes_with_the_cache(tmp_path):
    project = Project(tmp_path / "project").create()
    params = Resolution.of(project.path).values
    for links, name in enumerate("ab", 2):
        with (
            workspace(project.path, params, RunLabels(name), None) as folder,
            closing(Graph(folder)) as graph,
        ):
            assert [graph.reproduce(each, print) for each in graph.plan("ingest")] == [True, True]
        assert (folder / "data/ingested/segments.parquet").stat().st_nlink == links
        shutil.rmtree(project.path / ".dvc/cache/runs")  # The next computes the same bytes again.
    assert "train_pose" not in graph.plan("train_fdm")
    assert list(read_yaml(folder / "dvc.lock")["stages"]) == ["manifest", "ingest"]
    for config in (project.path, ROOT):
        assert LINKED_CACHE in (config / ".dvc/config").read_text()
