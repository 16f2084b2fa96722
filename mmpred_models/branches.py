"""The two radar branches together: cropped clouds -> evidence about the past."""

from torch import Tensor, nn

from mmpred_models.errors import naming
from mmpred_models.evidence import Evidence
from mmpred_models.fdm import FDM
from mmpred_models.settings.annotations import Settings
from mmpred_models.settings.registry import REFINERS, build
from mmpred_models.spec import DataSpec
from mmpred_models.tpr.pose import PoseRegressor


class Branches(nn.Module):
    """Without the refiner the history is the coarse one. Without FDM there is only the history."""

    def __init__(
        self, spec: DataSpec, pose: Settings, refine: Settings | None, fdm: Settings | None
    ) -> None:
        super().__init__()
        with naming("pose"):
            self.pose = PoseRegressor(spec, **pose)
        with naming("refine"):
            self.refine = build(REFINERS, refine, spec, self.pose) if refine else None
        with naming("fdm"):
            self.fdm = FDM(spec, **fdm) if fdm else None

    @property
    def points(self) -> int:
        """How many of a cropped frame's first points are read."""
        return max(branch.input.points for branch in (self.pose, self.fdm) if branch)

    def forward(self, clouds: Tensor) -> Evidence:
        coarse = self.pose(clouds)
        history = self.refine(coarse, clouds) if self.refine else coarse.poses
        return Evidence(history, *(self.fdm(clouds) if self.fdm else ()))
