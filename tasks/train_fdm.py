"""Stage: train FDM."""

from pathlib import Path

from torch import Tensor

from mmpred_models.body.poses import mpjpe_mm, with_pelvis
from mmpred_models.fdm import FDM
from mmpred_models.saving.folder import WEIGHTS
from mmpred_models.saving.storage import read_tensors
from mmpred_models.settings.annotations import Settings
from tasks.runtime.stage import DATA, Stage, run_stage
from tasks.training.augment import Augment, as_recorded
from tasks.training.loop import Lesson
from tasks.training.parts import train_part
from tasks.training.windows import Windows


def _start_as_the_regressor(fdm: FDM, pose: Path) -> None:
    """Both must first learn to read clouds, which is most of pretraining. Once is enough."""
    learnt, own = read_tensors(pose / WEIGHTS), fdm.state_dict()
    reader = {name: each.shape for name, each in own.items() if name.startswith("reader.")}
    if all(name in learnt and learnt[name].shape == shape for name, shape in reader.items()):
        fdm.load_state_dict(own | {name: learnt[name] for name in reader})


def train_fdm(stage: Stage) -> None:
    def prepare(windows: Windows, settings: Settings) -> Lesson[FDM]:
        augment = Augment(**stage.settings["augment"])

        def loss(fdm: FDM, ids: Tensor) -> Tensor:
            return fdm.loss(*augment.radar(windows, ids, settings["points"]))

        def errors(fdm: FDM, ids: Tensor) -> Tensor:
            clouds, history, _ = as_recorded(windows, ids, settings["points"])
            return mpjpe_mm(with_pelvis(fdm.dct.inverse(fdm(clouds)[0])), history)

        fdm = FDM(windows.spec, **settings)
        if stage.parts != DATA:
            _start_as_the_regressor(fdm, stage.parts / "pose")
        return Lesson(fdm, loss, errors, "MPJPE (mm)")

    train_part(stage, prepare)


if __name__ == "__main__":
    run_stage(train_fdm)
