"""Finding the person in a raw frame, and cutting it to size. Training and prediction share this."""

import torch
from torch import Tensor
from torch.nn import functional as F

from mmpred_models.clouds.centring import movement_weights
from mmpred_models.clouds.crowds import OWN_M, closeness, one_person
from mmpred_models.clouds.points import LARGEST_VALUES, Finding, is_moving
from mmpred_models.spec import Sensor

CANDIDATES, WITNESSES = 64, 512
"""In finding the person, this many points are tried, each against this many others."""
TALL_M = 2.0
"""Points this far above or below the waist are echoes by way of the ceiling or the floor."""


def _take(frames: Tensor, rows: Tensor) -> Tensor:
    return frames.take_along_dim(rows[..., None], -2)


def _first(priority: Tensor, count: int) -> Tensor:
    """Rows of the `count` highest whole-number priorities, the earlier row first among equals."""
    rows = priority.shape[-1]
    key = priority.long() * rows - torch.arange(rows, device=priority.device)
    return key.topk(min(count, rows)).indices


def _spread(frames: Tensor, valid: Tensor, finding: Finding) -> Tensor:
    """A priority that takes moving points first, and an even sample rather than the first rows.

    Radars list points by range or by Doppler, so the first rows would be one side of the body.
    """
    scatter = valid.cumsum(-1) * 633 % 1024  # 633 / 1024 is close to the golden ratio
    return valid * (1 + scatter + 1024 * is_moving(frames, finding.still_m_s))


def _find_person(
    frames: Tensor, valid: Tensor, priority: Tensor, finding: Finding
) -> tuple[Tensor, Tensor]:
    """The ground position (..., 1, 2) of the point with the most movement around it, and the
    points (..., candidates, 5) that were tried."""
    rows = _first(priority, WITNESSES)
    witnesses, valid = _take(frames, rows), valid.gather(-1, rows)
    candidates = witnesses[..., :CANDIDATES, :]
    near = closeness(candidates[..., :2], witnesses[..., :2], finding)
    company = near @ movement_weights(witnesses, valid, finding)[..., None]
    busiest = (company[..., 0] * valid[..., :CANDIDATES]).argmax(-1, keepdim=True)
    return _take(candidates[..., :2], busiest), candidates


def _possible(frames: Tensor, points: int, finding: Finding) -> tuple[Tensor, Tensor]:
    """At least `points` rows, with impossible points and leakage zeroed, and which rows remain."""
    frames = F.pad(frames, (0, 0, 0, max(0, points - frames.shape[-2])))
    possible = (frames.abs() <= frames.new_tensor(LARGEST_VALUES)).all(-1)
    valid = possible & (frames[..., :3].square().sum(-1) >= finding.leakage_m**2)
    return torch.where(valid[..., None], frames, 0.0), valid


def crop_and_pad(frames: Tensor, points: int, sensor: Sensor, *, crowds: bool = False) -> Tensor:
    """Raw frames (..., any, 5) -> (..., points, 5), each from its own points alone.

    Drops impossible points and antenna leakage, keeps what lies within `crop_m` of the person in x
    and y, and thins what is still too many. Any prefix of the result is an even sample of it.
    With `crowds`, the frames are windows (batch, frames, any, 5), and each keeps to one person.
    """
    finding, crop_m = sensor.finding, sensor.crop_m
    frames, valid = _possible(frames, points, finding)
    if sensor.any_radar:
        valid = valid & ((frames[..., 2] + (sensor.height_m or 1.0) - 1.0).abs() <= TALL_M)
    priority = _spread(frames, valid, finding)
    if crop_m is not None:
        centres, sample = _find_person(frames, valid, priority, finding)
        if crowds:
            centres, neighbour = one_person(centres, sample, finding)
            valid = valid & (~neighbour | ((frames[..., :2] - centres).norm(dim=-1) <= OWN_M))
        valid = valid & ((frames[..., :2] - centres).abs().amax(-1) <= crop_m)
    return _take(frames * valid[..., None].to(frames.dtype), _first(priority * valid, points))
