"""The default refiner: it moves a coarse history towards the true ones that it resembles.

Were real histories only the remembered ones, and the regressor's errors Gaussian noise, their
weighted mean would be the ideal denoiser's answer. A history that is far from them all, such as a
stranger's, is left nearly as it is.
"""

import math

import torch
from torch import Tensor, nn

from mmpred_models.body.poses import position_loss
from mmpred_models.body.typical import typical
from mmpred_models.refiners import BaseRefiner
from mmpred_models.settings.annotations import Size
from mmpred_models.spec import DataSpec
from mmpred_models.tpr.pose import Coarse, PoseRegressor

BLUR, REACH, STEEPNESS = 0.55, 2.2, 4.5
"""Where training starts. The first two are in units of the usual gap."""
MOST_PULL = 0.8
"""The memories are few, so the rest of the way would lose what is particular to this window."""


def _learnt_log(start: float) -> nn.Parameter:
    return nn.Parameter(torch.tensor(math.log(start)))


class Refiner(BaseRefiner):
    """It remembers `memories` typical histories, and learns how far to trust them.

    `blur` is the spread of the Gaussian that weighs the memories. At a gap of `reach` from them, a
    history moves half as far as it might. Both count in the usual gap, from a training window's
    coarse history to its nearest memory. Validation's would not do: it may be of strangers.
    """

    starts_afresh = True  # The people to remember are the new ones.
    mean_pose: Tensor
    memories: Tensor
    usual_gap_m: Tensor

    def __init__(self, spec: DataSpec, pose: PoseRegressor, *, memories: Size = 1024) -> None:
        super().__init__()
        self.register_buffer("mean_pose", torch.tensor(spec.source.mean_pose), persistent=False)
        self.register_buffer("memories", torch.randn(memories, spec.history * spec.joints * 3))
        self.register_buffer("usual_gap_m", torch.ones(()))
        self.log_blur, self.log_reach = _learnt_log(BLUR), _learnt_log(REACH)
        self.log_steepness = _learnt_log(STEEPNESS)

    def _vectors(self, histories: Tensor) -> Tensor:
        return (histories - self.mean_pose).flatten(1)

    def prepare(self, histories: Tensor, coarse: Tensor) -> None:
        self.memories.copy_(typical(self._vectors(histories), len(self.memories)))
        gaps = torch.cdist(self._vectors(coarse), self.memories).amin(1)
        self.usual_gap_m.copy_(gaps.median().clamp(min=1e-3))

    def forward(self, coarse: Coarse, clouds: Tensor) -> Tensor:
        # The gaps are small differences of large products, which bfloat16 would lose.
        with torch.autocast(clouds.device.type, enabled=False):
            own, memories = self._vectors(coarse.poses), self.memories
            squared = own.square().sum(1, True) + memories.square().sum(1) - 2 * own @ memories.T
            squared = squared / self.usual_gap_m.square()
            weights = (squared * (-0.5 * (-2 * self.log_blur).exp())).softmax(1)
            # Weights near the smallest float slow a CPU's products many times over.
            weights = weights * (weights > 1e-9)
            log_gap = 0.5 * (weights * squared).sum(1, True).clamp(min=1e-8).log()
            trust = (self.log_steepness.exp() * (self.log_reach - log_gap)).sigmoid()
            change = MOST_PULL * trust * (weights @ memories - own)
        return coarse.poses + change.view_as(coarse.poses)

    def loss(self, coarse: Coarse, clouds: Tensor, history: Tensor) -> Tensor:
        return position_loss(self(coarse, clouds), history, "distance")
