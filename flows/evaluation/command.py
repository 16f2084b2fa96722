"""Runs `ingest`, `evaluate`, `report` and `publish` on a finished model, in this process."""

import json
import os
import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from ruamel.yaml import YAML

from flows.evaluation import data
from flows.evaluation.request import Request
from flows.runs import NEXT, fresh_folder, link_raw, run_folder
from flows.services import check_mlflow_server
from mmpred_models.errors import InputError
from mmpred_models.graphs.stored import GRAPHS
from mmpred_models.model import Model
from mmpred_models.saving.storage import DESCRIPTION, WEIGHTS
from mmpred_models.settings.annotations import Settings
from mmpred_models.settings.registry import EXTENSIONS
from tasks import evaluate as evaluate_stage
from tasks.data.recordings import manifest_of, open_dataset, reader_settings
from tasks.data.supplied import read_supplied
from tasks.evaluate import MODEL
from tasks.ingest import ingest
from tasks.project.upgrade import TEMPLATE
from tasks.publish import publish
from tasks.publishing.run_labels import RunLabels
from tasks.report import report
from tasks.reporting.terminal import print_result
from tasks.runtime.stage import LOGS, Stage
from tasks.runtime.workspace import GRAPH, PARAMS, content_of, declarations, digest
from tasks.scoring.forecast_file import ForecastFile
from tasks.window import INGESTED


class DirectStage(Stage):
    """Is handed its settings, and writes straight to its outs: the folder is new, and ours."""

    def __init__(self, name: str, settings: Settings) -> None:
        self.name, self.settings, self.declaration = name, settings, declarations(TEMPLATE)[name]
        present = filter(os.path.exists, self.declaration.deps)
        self.inputs = {dep: digest(content_of(Path(dep))) for dep in present if name == "publish"}

    def output(self, index: int = 0) -> Path:
        return Path(self.declaration.outs[index])


def _gather(folder: Path, project: Path, asked: Request) -> None:
    """All that the stages would get from `manifest` and `export`."""
    for each in (LOGS, MODEL):
        (folder / each).mkdir(parents=True)
    for file in filter(
        Path.exists, (asked.model / name for name in (DESCRIPTION, WEIGHTS, GRAPHS))
    ):
        shutil.copyfile(file, folder / MODEL / file.name)
    if (project / EXTENSIONS).is_dir():  # For the model that MLflow keeps.
        shutil.copytree(project / EXTENSIONS, folder / EXTENSIONS)
    link_raw(folder, project, asked.dataset, asked.raw)
    YAML().dump(asked.settings, folder / PARAMS)
    poses = asked.settings["history"] == "supplied" and Path(asked.settings["supplied_poses"])
    supplied = read_supplied(project / poses.expanduser()) if poses else pd.DataFrame()
    supplied.to_parquet(folder / "data/supplied.parquet")


def _ingest(asked: Request) -> None:
    reader = reader_settings(asked.block)
    listed = manifest_of(asked.dataset, *open_dataset(asked.dataset, reader))
    Path("data/manifest.json").write_text(json.dumps(listed, indent=0))
    ingest(DirectStage("ingest", {"dataset": asked.dataset, "reader": reader}))


def _score(asked: Request, forecasts: Path | None) -> None:
    spec = Model.load(MODEL).spec
    data.level_with_model(spec)
    if unscored := data.write_windows(asked, spec).get("train"):
        print(f"The training split's {unscored:,} windows are not scored. --all scores them too.")
    stage, provenance = DirectStage("evaluate", asked.settings), data.provenance(asked, spec)
    with TemporaryDirectory(dir=".") as scratch:
        kept = ForecastFile(Path(scratch))
        evaluate_stage.evaluate(stage, provenance, kept.add if forecasts else None)
        if forecasts:
            kept.save(forecasts, pd.read_parquet(stage.output() / "windows.parquet"), spec)


def _writable(file: Path | None, suffix: str) -> Path | None:
    """Checked before the work. The suffix keeps a slip from overwriting a recording."""
    if file and file.suffix.lower() != suffix:
        raise InputError(f"{file} must end in {suffix}")
    if file and (file.is_dir() or not os.access(file.parent, os.W_OK)):
        raise InputError(f"cannot write {file}. Does its folder exist?")
    return file and file.absolute()


def _labels(project: Path, asked: Request, name: str | None) -> RunLabels:
    same = [content_of(asked.model / WEIGHTS), asked.raw, asked.settings, asked.every_split]
    labels = RunLabels(name or f"evaluate-{asked.dataset}-{digest(same)[:6]}", typed=bool(name))
    folder = run_folder(project, labels.name)
    if any((each / GRAPH).exists() for each in (folder, folder.with_name(folder.name + NEXT))):
        raise InputError(f"runs/{name} holds a training run. Give the evaluation another name.")
    return labels


def evaluate(
    project: Path, asked: Request, name: str | None, output: Path | None, forecasts: Path | None
) -> None:
    output, forecasts = _writable(output, ".json"), _writable(forecasts, ".npz")
    labels = _labels(project, asked, name)
    check_mlflow_server()
    with fresh_folder(project, labels) as folder:
        try:
            _gather(folder, project, asked)
            with chdir(folder):
                _ingest(asked)
                _score(asked, forecasts)
                report(DirectStage("report", {}))
                shutil.rmtree(INGESTED / "frames")  # As large as the data, and in no cache.
                used = asked.settings | {"model": os.path.relpath(asked.model, project)}
                publish(DirectStage("publish", {"params": used}))
        except InputError:
            shutil.rmtree(folder)
            raise
    folder = run_folder(project, labels.name)
    if output and output.resolve() != (folder / "metrics.json").resolve():
        # A metrics.json of DVC's is a link into its cache, so it is replaced and not written to.
        output.unlink(missing_ok=True)
        shutil.copyfile(folder / "metrics.json", output)
    print_result(folder)
