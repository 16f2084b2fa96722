"""Where a model's poses stand in the room."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from mmpred_models.places.course import course_of_clouds, course_of_poses
from mmpred_models.places.learnt import LearntPlaces
from mmpred_models.places.straight import Course, Places, continued
from mmpred_models.settings.annotations import Settings
from mmpred_models.spec import DataSpec

TRAVELLING_M_S = 0.75
"""Faster than a lunge."""


class Poses(NamedTuple):
    """From the pelvis, as a `Forecast` has them."""

    history: Tensor
    futures: Tensor
    weights: Tensor


class Placing(nn.Module):
    """By what was learnt, if anything was. An unfamiliar traveller goes straight on instead."""

    def __init__(self, spec: DataSpec, samples: int, learnt: Settings | None) -> None:
        super().__init__()
        self.spec = spec
        self.learnt = None if learnt is None else LearntPlaces(spec, samples, **learnt)

    def course(self, read: Tensor) -> Course:
        """`read` is what the model read: cropped clouds, or poses."""
        if read.shape[-1] == 3:
            return course_of_poses(read, self.spec.period_s)
        return course_of_clouds(read, self.spec)

    def forward(
        self, read: Tensor, course: Course, poses: Poses, widening: Tensor, familiar: Tensor
    ) -> Places:
        period_s = self.spec.period_s
        if read.shape[-1] == 3:
            return continued(torch, course, *poses, period_s)._replace(position=read[:, :, 0])
        if self.learnt is None:
            return continued(torch, course, *poses, period_s)
        middle, inputs = self.learnt.read(read, poses.history)
        inputs = self.learnt.standardised(inputs)
        position, path = self.learnt(middle, inputs, poses.history, poses.futures)
        learnt = Places(position, path, self.learnt.radius(path, poses.weights, widening))
        known = familiar | (course.velocity.norm(dim=1) < TRAVELLING_M_S)
        pairs = zip(learnt, continued(torch, course, *poses, period_s), strict=True)
        return Places(*(a.where(known.view(-1, *[1] * (a.ndim - 1)), b) for a, b in pairs))
