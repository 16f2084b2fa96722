"""Random changes to training clouds that leave the pelvis-relative poses as they are."""

from dataclasses import dataclass

import torch
from torch import Tensor

from mmpred_models.core.clouds import is_point
from mmpred_models.core.settings import Amount, Share


@dataclass(frozen=True, kw_only=True)
class Augment:
    drop_points: Share
    """Each window loses a share of its points between none and this."""
    shift_share: Share
    shift_m: Amount
    """The spread of a step along the floor, taken by `shift_share` of the windows."""
    drop_intensity: Share
    """The share of windows seen as by a radar that reports no intensity."""

    def __call__(self, clouds: Tensor) -> Tensor:
        """Clouds are (batch, frames, points, 5)."""
        batch, device = len(clouds), clouds.device
        severity, shifted, flat = torch.rand(3, batch, 1, 1, device=device)
        survives = torch.rand(clouds.shape[:3], device=device) >= self.drop_points * severity
        shift = torch.zeros(batch, 1, 1, 5, device=device)
        shift[..., :2].normal_().mul_(self.shift_m * (shifted < self.shift_share)[..., None])
        changed = (clouds + shift) * (is_point(clouds) & survives)[..., None]
        changed[..., 4] *= flat >= self.drop_intensity
        return changed
