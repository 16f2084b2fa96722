"""The room, turned about the radar so that a person stands straight ahead.

A radar measures well along its line of sight and badly across it, wherever someone stands. So a
model that reads windows this way has only one kind of cloud to learn.
"""

import torch
from torch import Tensor

from mmpred_models.body.poses import turned
from mmpred_models.clouds.centring import window_centre
from mmpred_models.spec import Sensor

LEAST_RANGE_M = 0.1


def sighted(clouds: Tensor, sensor: Sensor) -> tuple[Tensor, Tensor]:
    """Cropped windows -> the same, turned, and the angles (batch,) that they were turned by."""
    across, ahead, _ = window_centre(clouds, sensor.finding).unbind(1)
    angle = torch.atan(across / ahead.clamp(min=LEAST_RANGE_M))
    return torch.cat([turned(clouds[..., :3], angle), clouds[..., 3:]], -1), angle
