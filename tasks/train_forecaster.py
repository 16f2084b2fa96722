"""Stage: train the chosen forecaster, on the frozen branches' outputs."""

from typing import Any

from torch import Tensor

from mmpred_models.body.poses import ade
from mmpred_models.settings.annotations import Settings
from mmpred_models.settings.registry import FORECASTERS, build
from tasks.runtime.stage import Stage, run_stage
from tasks.training.augment import Augment
from tasks.training.examples import Examples
from tasks.training.loop import Lesson
from tasks.training.parts import train_part
from tasks.training.windows import Windows

VALIDATION_SAMPLES = 10


def train_forecaster(stage: Stage) -> None:
    def prepare(windows: Windows, settings: Settings) -> Lesson[Any]:
        examples = Examples(windows, Augment(**stage.settings["augment"]), stage.parts)
        forecaster = build(FORECASTERS, settings, windows.spec, examples.fdm).to(windows.device)
        forecaster.configure(**stage.settings["plan"])
        forecaster.prepare(examples.typical)
        batch = examples.for_training(forecaster, stage.settings["motion_augment"])

        def errors(network: Any, ids: Tensor) -> Tensor:
            example = examples.plain(ids)
            return ade(network.rehearse(example, VALIDATION_SAMPLES), example.future)

        return Lesson(forecaster, lambda network, ids: network.loss(batch(ids)), errors, "ADE")

    train_part(stage, prepare)


if __name__ == "__main__":
    run_stage(train_forecaster)
