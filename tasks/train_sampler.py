"""Stage: train the second phase, which chooses a window's futures jointly."""

from pathlib import Path
from typing import Any

from torch import Tensor

from mmpred_models.core.poses import ade
from mmpred_models.core.registry import FORECASTERS, SAMPLERS, build
from mmpred_models.core.settings import Settings
from mmpred_models.core.spec import Evidence
from mmpred_models.core.storage import read_description, read_weights
from tasks.runtime.stage import Stage, run_stage
from tasks.training.evidence import EvidenceViews
from tasks.training.loop import Lesson
from tasks.training.parts import train_part
from tasks.training.windows import Windows

FORECASTER = Path("data/forecaster")


def train_sampler(stage: Stage) -> None:
    def prepare(windows: Windows, settings: Settings) -> Lesson[Any]:
        views = EvidenceViews(windows.split("train"), windows.device)
        forecaster = build(FORECASTERS, read_description(FORECASTER), windows.spec, views.fdm)
        read_weights(FORECASTER, forecaster.to(windows.device))

        def with_centre(evidence: Evidence) -> tuple[Evidence, Tensor]:
            condition = forecaster.condition(evidence)
            return evidence, forecaster.centre(condition, settings["centre_steps"])

        def errors(sampler: Any, ids: Tensor) -> Tensor:
            guesses, _ = sampler(*with_centre(views.plain(ids)), settings["guesses"])
            return ade(guesses, windows.future(ids))

        return Lesson(
            build(SAMPLERS, settings, windows.spec, views.fdm),
            lambda sampler, ids: sampler.loss(
                *with_centre(views.augmented(ids)), windows.future(ids)
            ),
            errors,
            "ADE",
        )

    train_part(stage, stage.setting("sampler"), prepare)


if __name__ == "__main__":
    run_stage(train_sampler)
