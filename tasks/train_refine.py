"""Stage: train TPR's refiner on the frozen pose regressor."""

from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor

from mmpred_models.body.poses import mpjpe_mm
from mmpred_models.refiners import BaseRefiner
from mmpred_models.saving.storage import read_description, read_weights
from mmpred_models.settings.annotations import Settings
from mmpred_models.settings.registry import REFINERS, build
from mmpred_models.tpr.pose import PoseRegressor
from tasks.runtime.stage import Stage, run_stage
from tasks.training.augment import Augment, Batch, as_recorded
from tasks.training.loop import Lesson
from tasks.training.parts import train_part
from tasks.training.windows import Windows

POSE = Path("data/pose")
MOST_HISTORIES, MOST_COARSE = 50_000, 500


def train_refine(stage: Stage) -> None:
    def prepare(windows: Windows, settings: Settings) -> Lesson[BaseRefiner]:
        augment = Augment(**stage.settings["augment"])
        pose = PoseRegressor(windows.spec, **read_description(POSE)).to(windows.device)
        read_weights(POSE, pose)

        def loss(refiner: BaseRefiner, ids: Tensor) -> Tensor:
            clouds, history, _ = augment.radar(windows, ids, pose.input.points)
            return refiner.loss(pose(clouds), clouds, history)

        def recorded(ids: Tensor) -> Batch:
            return as_recorded(windows, ids, pose.input.points)

        def errors(refiner: BaseRefiner, ids: Tensor) -> Tensor:
            clouds, history, _ = recorded(ids)
            return mpjpe_mm(refiner(pose(clouds), clouds), history)

        def coarse_errors(ids: Tensor) -> Tensor:
            clouds, history, _ = recorded(ids)
            return mpjpe_mm(pose(clouds).poses, history)

        def batches(most: int) -> Iterator[Batch]:
            numbers = windows.split("train", most)
            return map(recorded, numbers.split(stage.settings["training"]["batch"]))

        refiner = build(REFINERS, settings, windows.spec, pose).to(windows.device)
        refiner.prepare(
            torch.cat([each.history for each in batches(MOST_HISTORIES)]),
            torch.cat([pose(each.clouds).poses for each in batches(MOST_COARSE)]),
        )
        return Lesson(refiner, loss, errors, "MPJPE (mm)", coarse_errors)

    train_part(stage, prepare)


if __name__ == "__main__":
    run_stage(train_refine)
