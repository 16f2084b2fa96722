"""Stage: train TPR's pose regressor."""

import torch
from torch import Tensor
from torch.nn import functional as F

from mmpred_models.body.poses import mpjpe_mm
from mmpred_models.settings.annotations import Settings
from mmpred_models.tpr.pose import PoseRegressor
from tasks.data.unlabelled import STORED, Unlabelled
from tasks.runtime.stage import Stage, run_stage
from tasks.training.augment import Augment, as_recorded
from tasks.training.loop import Lesson
from tasks.training.parts import train_part
from tasks.training.self_teaching import SelfTeaching
from tasks.training.windows import Windows


def train_pose(stage: Stage) -> None:
    def prepare(windows: Windows, settings: Settings) -> Lesson[PoseRegressor]:
        augment = Augment(**stage.settings["augment"])
        teaching = None
        if (windows.folder / STORED).exists():
            teaching = SelfTeaching(windows, Unlabelled(**stage.settings["unlabelled"]))

        def loss(pose: PoseRegressor, ids: Tensor) -> Tensor:
            clouds, history, _ = augment.radar(windows, ids, settings["points"])
            either_side = windows.either_side(ids)
            if teaching:
                more, labels = teaching.draw(len(ids))
                more = augment.disturb(more[:, :, : clouds.shape[2]])
                clouds, history = torch.cat([clouds, more]), torch.cat([history, labels])
                either_side = F.pad(either_side, (0, len(more)))
            return pose.loss(clouds, history, either_side)

        def errors(pose: PoseRegressor, ids: Tensor) -> Tensor:
            clouds, history, _ = as_recorded(windows, ids, settings["points"])
            return mpjpe_mm(pose(clouds).poses, history)

        pose, begin = PoseRegressor(windows.spec, **settings), teaching.begin if teaching else None
        return Lesson(pose, loss, errors, "MPJPE (mm)", begin=begin)

    train_part(stage, prepare)


if __name__ == "__main__":
    run_stage(train_pose)
