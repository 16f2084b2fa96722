"""Stage: train a method's second phase, on its frozen forecaster."""

from typing import Any

from torch import Tensor

from mmpred_models.body.poses import ade
from mmpred_models.saving.storage import read_description, read_weights
from mmpred_models.settings.annotations import Settings
from mmpred_models.settings.registry import FORECASTERS, SAMPLERS, build
from tasks.runtime.stage import Stage, run_stage
from tasks.training.augment import Augment
from tasks.training.examples import Examples
from tasks.training.loop import Lesson
from tasks.training.parts import train_part
from tasks.training.phases import Phases
from tasks.training.windows import Windows


def train_sampler(stage: Stage) -> None:
    def prepare(windows: Windows, settings: Settings) -> Lesson[Any]:
        examples = Examples(windows, Augment(**stage.settings["augment"]), stage.parts)
        given, first = (windows.spec, examples.fdm), stage.parts / "forecaster"
        forecaster = build(FORECASTERS, read_description(first), *given).to(windows.device)
        read_weights(first / windows.twin_folder, forecaster)
        forecaster.configure(**stage.settings["forecaster_plan"])
        sampler = build(SAMPLERS, settings, *given, forecaster.offer()).to(windows.device)
        sampler.configure(**stage.settings["plan"])
        sampler.prepare(forecaster.decoder(examples.typical.evidence), examples.typical)
        batch = examples.for_training(sampler, stage.settings["motion_augment"])

        forecaster.requires_grad_(sampler.tunes_forecaster)

        def loss(phases: Phases, ids: Tensor) -> Tensor:
            example = batch(ids)
            return phases.sampler.loss(phases.decoder(example.evidence), example)

        def errors(phases: Phases, ids: Tensor) -> Tensor:
            evidence, _, future, _ = examples.plain(ids)
            noise = sampler.noise_layout.random(stage.settings["samples"], windows.device)
            return ade(phases.sampler(phases.decoder(evidence), evidence, noise).poses, future)

        return Lesson(Phases(forecaster, sampler), loss, errors, "ADE")

    train_part(stage, prepare)


if __name__ == "__main__":
    run_stage(train_sampler)
