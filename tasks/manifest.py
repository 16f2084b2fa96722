"""Stage: check the settings, plan each stage, and take stock of data, poses and a model."""

import json
import math
import sys
from pathlib import Path

import pandas as pd

from mmpred_models.errors import InputError
from mmpred_models.model import Model
from mmpred_models.saving.folder import find_model
from mmpred_models.saving.storage import write_network
from mmpred_models.settings.annotations import Settings
from tasks.data import unlabelled
from tasks.data.recordings import manifest_of, open_dataset
from tasks.data.supplied import read_supplied
from tasks.pretraining.settings import MOTION
from tasks.project.upgrade import upgrade
from tasks.runtime.stage import FAILED, PLANNER, Stage, run_stage
from tasks.runtime.workspace import PARAMS, in_project, params_digest, project_of
from tasks.settings.resolution import Resolution
from tasks.settings.stage_plans import stage_plans
from tasks.settings.validation import validate
from tasks.training.initial import load_saved_part


def model_to_fine_tune(folder: Path, wanted: Model) -> Model:
    if folder.resolve() == Path("data/model").resolve():
        raise InputError(
            "init_from is data/model, which this run replaces. Copy it elsewhere first."
        )
    model = Model.load(folder)
    for name in ("period_s", "lead_in", "history", "future", "joints", "face_forward"):
        if not math.isclose(
            theirs := getattr(model.spec, name), ours := getattr(wanted.spec, name)
        ):
            raise InputError(
                f"init_from: {folder} has {name} {theirs:g}, but this dataset has {ours:g}"
            )
    for name, trained in model.parts().items():
        try:
            load_saved_part(wanted.parts().get(name, trained), trained.state_dict())
        except RuntimeError as error:
            raise InputError(
                f"init_from: the {name} network set here differs from the one in {folder}, "
                f"which is {json.dumps(model.description[name])}"
            ) from error
    return model


def write_plans(folder: Path, params: Settings) -> None:
    folder.mkdir()
    plans = stage_plans(params) | {PLANNER: {PARAMS: params_digest(Path())}}
    for name, plan in plans.items():
        (folder / f"{name}.json").write_text(json.dumps(plan, indent=1, sort_keys=True))


def manifest(stage: Stage) -> None:
    settings = Resolution.of(Path())
    wanted, params = validate(settings), settings.values
    write_plans(stage.output(3), params)
    method = params["forecasters"][params["forecaster"]]
    if method["sampler"] == "distilled" and method["sampling"].get("steps"):
        stage.log("Note: a distilled model takes one step. sampling.steps needs `sampler: null`.")
    spec = wanted.spec
    found = open_dataset(spec.dataset, params["datasets"][spec.dataset])
    stage.output().write_text(json.dumps(manifest_of(spec.dataset, *found), indent=0))
    motion = None
    if params["pretraining"]:
        motion = manifest_of(MOTION, *open_dataset(MOTION, params["datasets"][MOTION]))
    stage.output(4).write_text(json.dumps(motion, indent=0))
    stage.output(5).write_text(json.dumps(unlabelled.listing() if params["unlabelled"] else {}))
    source = params["init_from"]
    model = source and model_to_fine_tune(find_model(source, project_of(Path())), wanted)
    write_network(stage.output(1), model.description if model else None, model or None)
    supplied = params["history"] == "supplied" and params["supplied_poses"]
    (read_supplied(in_project(Path(), supplied)) if supplied else pd.DataFrame()).to_parquet(
        stage.output(2)
    )


if __name__ == "__main__":
    try:
        if done := upgrade(Path()):  # DVC has read the old graph already.
            sys.exit(f"{done} Run the command again.")
    except InputError as error:
        sys.exit(f"{FAILED}{error}")
    run_stage(manifest)
