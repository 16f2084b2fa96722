"""A training stage's output folder: one part of the model, and its learning curve."""

import json
from collections.abc import Callable
from typing import Any

import pandas as pd

from mmpred_models.layers.memory import reuse_freed_memory
from mmpred_models.saving.storage import write_network
from mmpred_models.settings.annotations import Settings
from tasks.runtime.ranks import RANK
from tasks.runtime.stage import DATA, Stage
from tasks.training.checkpoint import CURVE_COLUMNS, TrainingState
from tasks.training.initial import load_initial_weights, load_pretrained_weights
from tasks.training.loop import Lesson, Trainer, seed_everything
from tasks.training.mixed import windows_of
from tasks.training.parallel import Parallel, process_group
from tasks.training.recipe import Recipe
from tasks.training.windows import Windows

Prepare = Callable[[Windows, Settings], Lesson[Any]]


def train_part(stage: Stage, prepare: Prepare) -> None:
    """Train what `prepare` builds from the stage's `network` settings, by its `training` ones."""
    if not stage.settings:
        write_network(stage.output(), None, None)
        _write_record(stage, [], 0, 0)
        stage.log("Not used by this variant")
        return
    if Parallel(**stage.settings["parallel"]).launch(stage):
        return
    reuse_freed_memory()
    windows = windows_of(stage)
    with process_group(windows.device):
        twin = windows.for_twin()
        states = [_train(stage, each, prepare) for each in (twin, windows) if each]
    if RANK == 0:
        seconds, steps = (
            sum(each.seconds for each in states),
            sum(each.steps_done for each in states),
        )
        _write_record(stage, states[0].curve, seconds, steps)


def _train(stage: Stage, windows: Windows, prepare: Prepare) -> TrainingState:
    out, settings = stage.output() / windows.twin_folder, stage.settings
    if windows.twin_folder:
        stage.log("First a twin that never sees the validation windows, to calibrate with")
    seed_everything(settings["seed"], stage.name)
    lesson = prepare(windows, settings["network"])
    if stage.parts == DATA:
        if load_initial_weights(stage.output().name, lesson.network):
            stage.log("Starting from the model in init_from")
        elif load_pretrained_weights(stage.output().name, lesson.network):
            stage.log("Starting from the pretrained network")
    parameters = sum(parameter.numel() for parameter in lesson.network.parameters())
    stage.log(f"Training {parameters:,} parameters on {windows.device}")
    trainer = Trainer(stage, lesson, windows, Recipe(**settings["training"]))
    state = trainer.fit()
    if RANK == 0 and trainer.is_worth_running():
        write_network(out, settings["network"], state.best)
        stage.log(f"Kept the checkpoint with validation {lesson.error_name} {state.best_score:.4g}")
    elif RANK == 0:
        write_network(out, None, None)
        stage.log(f"Left out of the model: it does not lower the validation {lesson.error_name}")
    return state


def _write_record(stage: Stage, curve: list[list[float]], seconds: float, steps: int) -> None:
    table = pd.DataFrame(curve, columns=list(CURVE_COLUMNS)).astype({"epoch": int})
    table.to_csv(stage.output() / "curve.csv", index=False)
    # Apart from the weights, whose hash must not change with the clock.
    stage.output(1).write_text(json.dumps({"seconds": round(seconds, 1), "steps": steps}))
