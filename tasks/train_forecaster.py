"""Stage: train the forecaster that params.yaml names, on the frozen branches' outputs."""

from typing import Any

import torch
from torch import Tensor

from mmpred_models.core.poses import ade
from mmpred_models.core.registry import FORECASTERS, build
from mmpred_models.core.settings import Settings
from tasks.runtime.stage import Stage, run_stage
from tasks.training.evidence import EvidenceViews
from tasks.training.loop import Lesson
from tasks.training.parts import train_part
from tasks.training.windows import Windows

CALIBRATION_WINDOWS = 2000
VALIDATION_SAMPLES = 10


def train_forecaster(stage: Stage) -> None:
    block = stage.chosen("forecaster")
    # Its own step count, so that changing `sampling` cannot change which checkpoint is kept.
    sampling = {"steps": block["validation_steps"], "completion": False}

    def prepare(windows: Windows, settings: Settings) -> Lesson[Any]:
        training = windows.split("train")
        views = EvidenceViews(training, windows.device)
        forecaster = build(FORECASTERS, settings, windows.spec, views.fdm).to(windows.device)

        def examples(ids: Tensor) -> tuple[Any, ...]:
            return views.augmented(ids), windows.history(ids), windows.future(ids)

        def errors(network: Any, ids: Tensor) -> Tensor:
            noise = torch.randn(network.noise_shape(VALIDATION_SAMPLES, **sampling))
            futures = network.sample(
                network.condition(views.plain(ids)), noise.to(windows.device), **sampling
            )
            return ade(futures, windows.future(ids))

        forecaster.calibrate(
            *examples(training[torch.randperm(len(training))[:CALIBRATION_WINDOWS]])
        )
        return Lesson(forecaster, lambda network, ids: network.loss(*examples(ids)), errors, "ADE")

    network = {"name": stage.setting("forecaster"), **block["network"]}
    train_part(stage, block | {"network": network}, prepare)


if __name__ == "__main__":
    run_stage(train_forecaster)
