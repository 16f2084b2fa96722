"""Stage: train the second phase, which chooses a window's futures jointly."""

from typing import Any

from torch import Tensor

from mmpred_models.core.poses import ade
from mmpred_models.core.registry import SAMPLERS, build
from mmpred_models.core.settings import Settings
from tasks.runtime.stage import Stage, run_stage
from tasks.training.evidence import EvidenceViews
from tasks.training.loop import Lesson
from tasks.training.parts import train_part
from tasks.training.windows import Windows


def train_sampler(stage: Stage) -> None:
    def prepare(windows: Windows, settings: Settings) -> Lesson[Any]:
        views = EvidenceViews(windows.split("train"), windows.device)

        def errors(sampler: Any, ids: Tensor) -> Tensor:
            guesses, _ = sampler(views.plain(ids), settings["guesses"])
            return ade(guesses, windows.future(ids))

        return Lesson(
            build(SAMPLERS, settings, windows.spec, views.fdm),
            lambda sampler, ids: sampler.loss(views.augmented(ids), windows.future(ids)),
            errors,
            "ADE",
        )

    train_part(stage, stage.setting("sampler"), prepare)


if __name__ == "__main__":
    run_stage(train_sampler)
