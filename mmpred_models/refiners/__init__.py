"""TPR's second half, f_refine. Each module here has a `Refiner`, which settings pick by name."""

from torch import Tensor, nn

from mmpred_models.settings.annotations import block
from mmpred_models.tpr.pose import Coarse


class BaseRefiner(nn.Module):
    """Built as (spec, pose regressor, **settings). Poses are (batch, history frames, joints, 3)."""

    recipe = block(epochs=1, batch=64, lr=0.003, validate_every=1, validation_windows=1000)
    starts_afresh = False
    """Whether fine-tuning makes a new one, and does not start from the model's."""

    def prepare(self, histories: Tensor, coarse: Tensor) -> None:
        """Called once before training, with true and coarse poses of some training windows."""

    def forward(self, coarse: Coarse, clouds: Tensor) -> Tensor:
        raise NotImplementedError

    def loss(self, coarse: Coarse, clouds: Tensor, history: Tensor) -> Tensor:
        raise NotImplementedError
