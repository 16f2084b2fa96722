"""Where someone is and how they are going, from one window alone."""

import torch
from torch import Tensor
from torch.nn import functional as F

from mmpred_models.clouds.centring import is_point, movement_weights
from mmpred_models.places.straight import Course
from mmpred_models.spec import DataSpec

STEADYING_S2 = 0.001
"""Keeps one frame alone from giving a speed."""
COMPANY_M = 0.6
"""A frame of the person has others whose centres are this near."""


def _line_through(centres: Tensor, counts: Tensor, period_s: float) -> Course:
    """The best fit to centres (batch, frames, 3), each of `counts` (batch, frames) points."""
    shares = F.normalize(counts.sqrt(), p=1)[..., None]
    times = torch.arange(1 - centres.shape[1], 1).to(centres)[:, None] * period_s
    centre, middle_s = (shares * centres).sum(1), (shares * times).sum(1)
    lags = times - middle_s[:, None]
    spread = (shares * lags.square()).sum(1) + STEADYING_S2
    velocity = (shares * lags * centres[..., :2]).sum(1) / spread
    return Course(centre - F.pad(velocity * middle_s, (0, 1)), velocity)


def course_of_clouds(clouds: Tensor, spec: DataSpec) -> Course:
    """Of cropped clouds (batch, frames, points, 5). A frame of only a ghost counts little."""
    weights = movement_weights(clouds, is_point(clouds), spec.sensor.finding)
    counts = weights.sum(2).clamp(min=1e-6)
    centres = (weights[:, :, None] @ clouds[..., :3])[:, :, 0] / counts[..., None]
    apart = (centres[:, :, None, :2] - centres[:, None, :, :2]).square().sum(-1)
    company = ((1 - apart / COMPANY_M**2).relu() * (1 - torch.eye(apart.shape[1]).to(apart))).sum(2)
    return _line_through(centres, counts * company.clamp(1e-3, 1.0).square(), spec.period_s)


def course_of_poses(poses: Tensor, period_s: float) -> Course:
    """Of poses (batch, frames, joints, 3), wherever they stand."""
    pelvis = poses[:, :, 0]
    velocity = _line_through(pelvis, torch.ones_like(pelvis[..., 0]), period_s).velocity
    return Course(torch.cat([pelvis[:, -1, :2], poses[:, -1, :, 2:].mean(1)], 1), velocity)
