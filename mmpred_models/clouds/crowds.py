"""Keeping to one person through a window that shows several."""

from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from mmpred_models.clouds.centring import is_point, movement_weights
from mmpred_models.clouds.points import Finding

APART_M = 1.0
"""Movement this far from a person is not their limbs."""
NEIGHBOUR_M = 2.2
SOMEONE_SHARE = 0.25
"""Someone else shows at least this share of the person's movement. Ghosts show less."""
OWN_M = 0.7
"""Beside a neighbour, only points this near are kept."""


def closeness(places: Tensor, ground: Tensor, finding: Finding) -> Tensor:
    """Places (..., places, 2) and points (..., points, 2) -> (..., places, points)."""
    # Contiguous and in place, since these are a forecast's largest tensors.
    across, along = (
        places[..., :, None, axis] - ground[..., None, :, axis].contiguous() for axis in (0, 1)
    )
    return (finding.body_radius_m**2 - across.square_().add_(along.square_())).relu_()


@cache
def _courses(frames: int) -> NDArray[np.float64]:
    """(frames, courses, frames): straight lines through two frames' places, as mixtures of them.

    A line through one frame's place alone stands still.
    """
    pairs = [(a, b) for a in range(frames) for b in (a, *range(a + 3, frames, 2))]
    mixtures = np.zeros((frames, len(pairs), frames))
    for course, (first, last) in enumerate(pairs):
        progress = (np.arange(frames) - first) / (last - first) if last > first else 0
        mixtures[:, course, first] += 1 - progress
        mixtures[:, course, last] += progress
    return mixtures


def _busiest_course(
    centres: Tensor, ground: Tensor, weights: Tensor, finding: Finding
) -> tuple[Tensor, Tensor]:
    """The course (..., frames, 1, 2) with the most movement along it, and that (..., 1, 1, 1)."""
    mixtures = torch.from_numpy(_courses(centres.shape[-3])).to(ground)
    courses = mixtures @ centres.transpose(-2, -3)
    movement = closeness(courses, ground, finding) @ weights
    # The root favours being there throughout over a leap between two people's busiest moments.
    best = movement.sqrt().sum(-3, keepdim=True).argmax(-2, keepdim=True)
    total = movement.sum(-3, keepdim=True)
    return courses.take_along_dim(best, -2), total.take_along_dim(best, -2)


def one_person(centres: Tensor, sample: Tensor, finding: Finding) -> tuple[Tensor, Tensor]:
    """Where to crop each frame (batch, frames, 1, 2), and if a neighbour is near (batch, 1, 1).

    `centres` are each frame's own busiest place. They serve for a lone person, but jump about
    among several, so there the window's busiest course is followed. `sample` (batch, frames,
    points, 5) has some of each frame's points.
    """
    ground, weights = (
        sample[..., :2],
        movement_weights(sample, is_point(sample), finding)[..., None],
    )
    course, own = _busiest_course(centres, ground, weights, finding)
    away = (ground - course).norm(dim=-1, keepdim=True)
    others = weights * (away > APART_M)
    # Someone else anywhere, and someone else nearby, are looked for at once.
    others = torch.stack([others, others * (away < NEIGHBOUR_M)])
    busiest = (closeness(ground, ground, finding) @ others * others).argmax(-2, keepdim=True)
    _, theirs = _busiest_course(ground[None].take_along_dim(busiest, -2), ground, others, finding)
    crowd, neighbour = (theirs > SOMEONE_SHARE * own).unbind()
    strayed = (centres - course).norm(dim=-1, keepdim=True) > APART_M
    return torch.where(neighbour | (crowd & strayed), course, centres), neighbour[..., 0]
