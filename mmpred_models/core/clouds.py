"""Radar pre-processing, shared by training and prediction.

A frame is (points, 5): x, y, z, Doppler, intensity. All-zero rows are padding.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mmpred_models.core.points import ANTENNA_LEAKAGE_M
from mmpred_models.core.spec import DataSpec

BODY_RADIUS_M = 0.6
FEWEST_MOVING_POINTS = 8
RECENT_FRAMES = 3
CANDIDATES, WITNESSES = 64, 512
"""In finding the person, this many points are tried, each against this many others."""
STATIC_WEIGHT = 0.01
"""A room's furniture can outnumber a person's points, but it does not move."""


def is_point(frames: Tensor) -> Tensor:
    """(..., points): which rows of cropped frames are not padding."""
    return frames[..., :3].abs().sum(-1) > 0


def _weights(frames: Tensor, valid: Tensor) -> Tensor:
    return torch.where(frames[..., 3] != 0, 1.0, STATIC_WEIGHT) * valid


def _take(frames: Tensor, rows: Tensor) -> Tensor:
    return frames.gather(-2, rows[..., None].expand(*rows.shape, frames.shape[-1]))


def _first(priority: Tensor, count: int) -> Tensor:
    """Rows of the `count` highest whole-number priorities, the earlier row first among equals."""
    rows = priority.shape[-1]
    key = priority.long() * rows - torch.arange(rows, device=priority.device)
    return key.topk(min(count, rows)).indices


def _spread(frames: Tensor, valid: Tensor) -> Tensor:
    """A priority that takes moving points first, and an even sample rather than the first rows.

    Radars list points by range or by Doppler, so the first rows would be one side of the body.
    """
    scatter = valid.cumsum(-1) * 633 % 1024  # 633 / 1024 is close to the golden ratio
    return valid * (1 + scatter + 1024 * (frames[..., 3] != 0))


def _find_person(frames: Tensor, valid: Tensor, priority: Tensor) -> Tensor:
    """(..., 1, 2): the ground position of the point with the most movement around it."""
    if frames.shape[-2] > WITNESSES:
        sample = _first(priority, WITNESSES)
        frames, valid = _take(frames, sample), valid.gather(-1, sample)
        priority = priority.gather(-1, sample)
    ground = frames[..., :2]
    rows = _first(priority, CANDIDATES)
    candidates = _take(ground, rows)
    across = candidates[..., :, None, 0] - ground[..., None, :, 0]
    along = candidates[..., :, None, 1] - ground[..., None, :, 1]
    closeness = (BODY_RADIUS_M**2 - across.square() - along.square()).clamp(min=0)
    company = (closeness @ _weights(frames, valid)[..., None])[..., 0] * valid.gather(-1, rows)
    return _take(candidates, company.argmax(-1, keepdim=True))


def crop_and_pad(frames: Tensor, points: int, crop_m: float | None) -> Tensor:
    """Raw frames (..., any, 5) -> (..., points, 5), each from its own points alone.

    Drops non-finite points and antenna leakage, keeps what lies within `crop_m` of the person in x
    and y, and thins what is still too many. Any prefix of the result is an even sample of it.
    """
    frames = F.pad(frames, (0, 0, 0, max(0, points - frames.shape[-2])))
    valid = frames.sum(-1).isfinite() & (frames[..., :3].square().sum(-1) >= ANTENNA_LEAKAGE_M**2)
    frames = torch.where(valid[..., None], frames, 0.0)
    priority = _spread(frames, valid)
    if crop_m is not None:
        offset = frames[..., :2] - _find_person(frames, valid, priority)
        valid = valid & (offset.abs().amax(-1) <= crop_m)
    return _take(torch.where(valid[..., None], frames, 0.0), _first(priority * valid, points))


def window_centre(clouds: Tensor) -> Tensor:
    """(batch, frames, points, 5) -> (batch, 3): where the movement is. Zero for an empty window."""
    points = clouds.flatten(1, 2)
    weights = _weights(points, is_point(points))[..., None]
    return (weights * points[..., :3]).sum(1) / weights.sum(1).clamp(min=1e-6)


def someone_moves(clouds: Tensor) -> Tensor:
    """(batch,): whether moving points gather in one place, and that place has not since emptied."""
    offset = clouds[..., :2] - window_centre(clouds)[:, None, None, :2]
    there = (offset.square().sum(-1) < BODY_RADIUS_M**2) & is_point(clouds)
    moving = (there & (clouds[..., 3] != 0)).sum((1, 2))
    return (moving >= FEWEST_MOVING_POINTS) & (there[:, -RECENT_FRAMES:].sum((1, 2)) > 0)


class CloudInput(nn.Module):
    """Cropped clouds -> network input around the origin, and the mask of real points.

    A cloud's centre wanders by decimetres as limbs show and vanish, so centring on it blurs the
    input. Within `recentre_beyond_m` of the usual place, points keep their exact position; a
    person who stands further off is moved there.
    """

    home: Tensor

    def __init__(self, spec: DataSpec, points: int) -> None:
        super().__init__()
        self.points = points
        self.register_buffer("home", torch.tensor(spec.home), persistent=False)
        self.recentre_beyond_m = spec.recentre_beyond_m

    def forward(self, clouds: Tensor) -> tuple[Tensor, Tensor]:
        clouds = clouds[:, :, : self.points]
        visible = is_point(clouds)
        away = (window_centre(clouds) - self.home)[:, :2]
        origin = self.home + F.pad(away * (away.abs() > self.recentre_beyond_m), (0, 1))
        xyz = clouds[..., :3] - origin[:, None, None]
        intensity = _standardised_log(clouds[..., 4], visible)[..., None]
        return torch.cat([xyz, clouds[..., 3:4], intensity], -1) * visible[..., None], visible


def _standardised_log(intensity: Tensor, visible: Tensor) -> Tensor:
    """Within each window, so that a board's gain cancels."""
    level = intensity.clamp(min=1e-6).log()
    share = visible / visible.sum((1, 2), keepdim=True).clamp(min=1)
    deviation = level - (level * share).sum((1, 2), keepdim=True)
    return deviation * ((deviation.square() * share).sum((1, 2), keepdim=True) + 1e-6).rsqrt()
