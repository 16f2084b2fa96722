"""Stage: train TPR's pose regressor."""

from functools import partial

from mmpred_models.core.poses import mpjpe_mm
from mmpred_models.core.settings import Settings
from mmpred_models.tpr.pose import PoseRegressor
from tasks.runtime.stage import Stage, run_stage
from tasks.training.augment import Augment
from tasks.training.loop import Lesson
from tasks.training.parts import train_part
from tasks.training.windows import Windows


def train_pose(stage: Stage) -> None:
    augment = Augment(**stage.setting("augment"))

    def prepare(windows: Windows, settings: Settings) -> Lesson[PoseRegressor]:
        clouds = partial(windows.clouds, points=settings["points"])
        return Lesson(
            PoseRegressor(windows.spec, **settings),
            lambda pose, ids: pose.loss(augment(clouds(ids)), windows.history(ids)),
            lambda pose, ids: mpjpe_mm(pose(clouds(ids)).poses, windows.history(ids)),
            "MPJPE (mm)",
        )

    train_part(stage, stage.setting("pose"), prepare)


if __name__ == "__main__":
    run_stage(train_pose)
