"""Stage: one MLflow run per result, also when every other stage came from the cache."""

import csv
import json
import os
import re
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mmpred_models.settings.annotations import Settings
from mmpred_models.settings.registry import EXTENSIONS
from tasks.publishing import store
from tasks.publishing.run_labels import FILE, RunLabels
from tasks.reporting.labels import METRICS, curve_files, scored_splits
from tasks.reporting.terminal import print_result
from tasks.runtime.code import package_folder
from tasks.runtime.stage import Stage, run_stage
from tasks.runtime.watchdog import dvc_pid
from tasks.runtime.workspace import GRAPH, digest, project_of, state_folder
from tasks.runtime.yaml_files import flatten

HERE = Path()


def measurements(metrics: Settings) -> Iterator[tuple[str, float, int]]:
    """(name, value, step) of the metrics, their breakdowns and the learning curves."""
    breakdown = json.loads(Path("data/evaluation/breakdown.json").read_bytes())
    # MLflow's Compare page opens on the metric that was logged first.
    for split in reversed(scored_splits(metrics)):
        yield from ((f"{split}.{name}", metrics[split][name], 0) for name in METRICS)
    cost = json.loads(Path("data/evaluation/cost.json").read_bytes())
    yield from ((f"cost.{name}", value, 0) for name, value in cost.items())
    for name, value in flatten(breakdown, "by."):
        if name.endswith((".ade", ".fde")):
            yield re.sub(r"[^\w.-]", "_", name), value, 0
    for part, curve in curve_files().items():
        for row in csv.DictReader(curve.read_text().splitlines()):
            for column in filter(row.get, ("loss", "validation")):
                yield f"curve.{part}.{column}", float(row[column]), int(row["epoch"])


def start_time(stage: Stage) -> float:
    """When the flow made this run's folder, or else when the user started DVC."""
    import psutil

    dvc = psutil.Process(dvc_pid(stage.name, stage.declaration.outs[0])).create_time()
    return max(dvc, Path(FILE).stat().st_mtime) if Path(FILE).exists() else dvc


def _code_alone(scratch: Path) -> str:
    """A copy of mmpred_models without the shipped model, which every run would otherwise store."""
    left_out = shutil.ignore_patterns("shipped", "__pycache__")
    package = "mmpred_models"
    return str(shutil.copytree(package_folder(package), scratch / package, ignore=left_out))


def log_run(
    experiment: store.Experiment, key: str, labels: RunLabels, settings: Settings, started: float
) -> str:
    import mlflow
    from mlflow.entities import Metric, Param

    metrics = json.loads(Path("metrics.json").read_bytes())
    tags = {"data": metrics["dataset"]} | (
        {store.PARENT_TAG: labels.parent} if labels.parent else {}
    )
    run_id = experiment.start_run(key, labels.name, tags, started).info.run_id
    now = int(time.time() * 1000)
    mlflow.set_tracking_uri(store.tracking_uri(HERE))
    mlflow.set_experiment(experiment_id=experiment.id)
    with mlflow.start_run(run_id), TemporaryDirectory() as scratch:
        experiment.client.log_batch(
            run_id,
            [Metric(name, value, now, step) for name, value, step in measurements(metrics)],
            [Param(name, str(value)) for name, value in (settings | labels.switches).items()],
        )
        for artifact in (
            "report.html",
            "metrics.json",
            "params.yaml",
            "data/evaluation/breakdown.json",
        ):
            mlflow.log_artifact(artifact)
        mlflow.pyfunc.log_model(
            name="model",
            python_model=str(package_folder("tasks") / "publishing/pyfunc.py"),
            artifacts={"model": "data/model"},
            code_paths=[_code_alone(Path(scratch)), *filter(os.path.isdir, [EXTENSIONS])],
            pip_requirements=["numpy", "onnxruntime", "safetensors", "torch"],
        )
    return run_id


def publish(stage: Stage) -> None:
    settings, labels = dict(flatten(stage.settings["params"])), RunLabels.read(HERE)
    result = [settings, stage.inputs["data/model"], stage.inputs["metrics.json"]]
    # A study shows all its variants under its own parent, so there a result may appear again.
    key = digest([result, labels if labels and labels.parent else None])
    typed_name = labels.name if labels and labels.typed else None
    receipt_path = state_folder(HERE, "published") / f"{digest([key, typed_name])}.json"
    receipt: dict[str, Any] = json.loads(receipt_path.read_bytes()) if receipt_path.exists() else {}

    store.follow_project(HERE)
    if not receipt.get("stamp") or receipt["stamp"] != store.stamp(HERE):
        with store.open_experiment(HERE, settings["dataset"]) as experiment:
            named = labels or RunLabels(f"{settings['dataset']}-{key[:6]}")
            run_id = experiment.finished_run(key, typed_name) or log_run(
                experiment, key, named, settings, start_time(stage)
            )
            receipt = {"experiment": experiment.id, "run": run_id, "stamp": store.stamp(HERE)}
            partial = receipt_path.with_suffix(".partial")
            partial.write_text(json.dumps(receipt))
            partial.replace(receipt_path)

    stage.output().write_text(json.dumps({name: receipt[name] for name in ("experiment", "run")}))
    if labels is None:  # A flow prints the result itself, once the run's folder is in place.
        print_result(HERE)
    viewer = "mmpred ui" if (project_of(HERE) / GRAPH).exists() else "mlflow ui"
    stage.log(f"MLflow: run {receipt['run']} (see it with `{viewer}`)")


if __name__ == "__main__":
    run_stage(publish)
