"""Pretraining is the training stages, run one after another on the simulated library."""

import copy
import json
import shutil
from collections.abc import Callable
from dataclasses import replace

from tasks.encode import encode
from tasks.runtime.stage import Stage
from tasks.train_fdm import train_fdm
from tasks.train_forecaster import train_forecaster
from tasks.train_pose import train_pose
from tasks.train_refine import train_refine
from tasks.train_sampler import train_sampler

STEPS: dict[str, Callable[[Stage], None]] = {
    "pose": train_pose,
    "refine": train_refine,
    "fdm": train_fdm,
    "encoded": encode,
    "forecaster": train_forecaster,
    "sampler": train_sampler,
}
"""By the folder that each writes."""


def _run(stage: Stage, folder: str) -> None:
    """Its result lies with the stage's checkpoints, so an interrupted stage goes on from it."""
    step, name = copy.copy(stage), STEPS[folder].__name__
    step.settings, step.parts = stage.settings[name], stage.resume
    step.declaration = replace(stage.declaration, outs=[folder, f"{folder}.json"])
    step.staging, step.resume = stage.resume / "unfinished", stage.resume / name
    shutil.rmtree(step.staging, ignore_errors=True)
    step.staging.mkdir(parents=True)
    stage.log(f"Step {name}")
    STEPS[folder](step)
    for index in (1, 0):
        if step.output(index).exists():
            step.output(index).replace(stage.resume / step.output(index).name)


def run_steps(stage: Stage) -> None:
    for folder in STEPS:
        if not (stage.resume / folder).exists():
            _run(stage, folder)
    parts = [folder for folder in STEPS if folder != "encoded"]
    for part in parts:
        shutil.copytree(stage.resume / part, stage.output() / part)
    efforts = [json.loads((stage.resume / f"{part}.json").read_bytes()) for part in parts]
    total = {name: sum(each[name] for each in efforts) for name in efforts[0]}
    stage.output(1).write_text(json.dumps(total))
