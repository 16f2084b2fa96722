"""A training stage's output folder: one part of the model, and its learning curve."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from mmpred_models.core.settings import Settings
from mmpred_models.core.storage import write_network
from tasks.runtime.stage import Stage
from tasks.training.checkpoint import CURVE_COLUMNS
from tasks.training.hardware import pick_device
from tasks.training.initial import load_initial_weights
from tasks.training.loop import Lesson, Trainer, seed_everything
from tasks.training.recipe import Recipe
from tasks.training.windows import Windows


def train_part(
    stage: Stage, block: Settings, prepare: Callable[[Windows, Settings], Lesson[Any]]
) -> None:
    """Train what `prepare` builds from the block's `network`, by the block's `training`."""
    out = stage.output()
    if not block.get("enabled", True):
        write_network(out, None, None)
        _write_curve(out, [])
        stage.log("Not used by this variant")
        return
    windows = Windows(pick_device(stage.setting("device")))
    seed_everything(stage.setting("seed"), stage.name)
    lesson = prepare(windows, block["network"])
    if load_initial_weights(out.name, lesson.network):
        stage.log("Starting from the model in init_from")
    parameters = sum(parameter.numel() for parameter in lesson.network.parameters())
    stage.log(f"Training {parameters:,} parameters on {windows.device}")
    state = Trainer(stage, lesson, windows, Recipe(**block["training"])).fit()
    write_network(out, block["network"], state.best)
    _write_curve(out, state.curve)
    stage.log(f"Kept the checkpoint with validation {lesson.error_name} {state.best_score:.4g}")


def _write_curve(folder: Path, curve: list[list[float]]) -> None:
    table = pd.DataFrame(curve, columns=list(CURVE_COLUMNS)).astype({"epoch": int})
    table.to_csv(folder / "curve.csv", index=False)
