"""Random changes to training clouds that leave the pelvis-relative poses as they are."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from mmpred_models.core.clouds import is_point, window_centre
from mmpred_models.core.settings import Amount, Share

REFLECTORS, POINTS_EACH = 4, 6
SCATTER_M = (0.6, 0.8, 0.8)
BLUR_M = 0.02


def _with_clutter(clouds: Tensor, windows: Tensor) -> Tensor:
    """The marked windows get reflectors around the person, in rows that are free."""
    rows = min(REFLECTORS * POINTS_EACH, clouds.shape[2])
    chosen, tail = clouds[windows], clouds[windows, :, -rows:]
    scatter = torch.randn(len(chosen), REFLECTORS, 3).to(clouds) * clouds.new_tensor(SCATTER_M)
    places = (window_centre(chosen)[:, None] + scatter).repeat(1, POINTS_EACH, 1)[:, None, :rows]
    clutter = torch.zeros_like(tail)
    clutter[..., :3].normal_(0, BLUR_M).add_(places)
    clutter[..., 4] = chosen[..., 4].amax(2, keepdim=True) * torch.rand_like(tail[:, :1, :, 4])
    cluttered = clouds.clone()
    cluttered[windows, :, -rows:] = torch.where(is_point(tail)[..., None], tail, clutter)
    return cluttered


@dataclass(frozen=True, kw_only=True)
class Disturb:
    drop_points: Share
    """Each window loses a share of its points between none and this."""
    jitter_m: Amount
    """Blurs the radar's grid, which would otherwise tell a resized cloud from a real one."""
    shift_share: Share
    shift_m: Amount
    """The spread of a step along the floor, taken by `shift_share` of the windows."""
    drop_intensity: Share
    """The share of windows seen as by a radar that reports no intensity."""
    clutter_share: Share
    """The share of windows that get still reflectors, as without a radar's clutter removal."""

    def __call__(self, clouds: Tensor) -> Tensor:
        """Clouds are (batch, frames, points, 5)."""
        batch, device = len(clouds), clouds.device
        clouds = _with_clutter(clouds, torch.rand(batch) < self.clutter_share)
        severity, shifted, flat = torch.rand(3, batch, 1, 1, device=device)
        survives = torch.rand(clouds.shape[:3], device=device) >= self.drop_points * severity
        shift = torch.zeros(batch, 1, 1, 5, device=device)
        shift[..., :2].normal_().mul_(self.shift_m * (shifted < self.shift_share)[..., None])
        jitter = F.pad(self.jitter_m * torch.randn_like(clouds[..., :3]), (0, 2))
        changed = (clouds + shift + jitter) * (is_point(clouds) & survives)[..., None]
        changed[..., 4] *= flat >= self.drop_intensity
        return changed
