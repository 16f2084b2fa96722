"""Stage: train TPR's pose regressor."""

from torch import Tensor

from mmpred_models.body.poses import mpjpe_mm
from mmpred_models.settings.annotations import Settings
from mmpred_models.tpr.pose import PoseRegressor
from tasks.runtime.stage import Stage, run_stage
from tasks.training.augment import Augment, as_recorded
from tasks.training.loop import Lesson
from tasks.training.parts import train_part
from tasks.training.windows import Windows


def train_pose(stage: Stage) -> None:
    def prepare(windows: Windows, settings: Settings) -> Lesson[PoseRegressor]:
        augment = Augment(**stage.settings["augment"])

        def loss(pose: PoseRegressor, ids: Tensor) -> Tensor:
            clouds, history, _ = augment.radar(windows, ids, settings["points"])
            return pose.loss(clouds, history, windows.either_side(ids))

        def errors(pose: PoseRegressor, ids: Tensor) -> Tensor:
            clouds, history, _ = as_recorded(windows, ids, settings["points"])
            return mpjpe_mm(pose(clouds).poses, history)

        return Lesson(PoseRegressor(windows.spec, **settings), loss, errors, "MPJPE (mm)")

    train_part(stage, prepare)


if __name__ == "__main__":
    run_stage(train_pose)
