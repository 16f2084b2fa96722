"""A path that needs no training: the person goes on as they were going.

A model runs this on tensors, and a room on arrays without importing PyTorch. So each function is
given its `library`, `torch` or `numpy`, and uses only what the two spell alike.
"""

import math
from types import ModuleType
from typing import Any, NamedTuple

Values = Any
"""An array or a tensor."""

# These four were chosen on real walkers, and on people exercising on the spot.
SWAY_M_S = 0.35
"""Speeds below this are mostly limbs moving the cloud's centre, and are not continued."""
PLACE_RADIUS_M = 0.25
STANDING_DRIFT_M_S, WALKING_DRIFT_M_S = 0.2, 0.7
"""How fast the 90% region grows."""
WALKING_M_S = 0.7
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


class Course(NamedTuple):
    place: Values
    """(batch, 3): the middle of the body's points now."""
    velocity: Values
    """(batch, 2), along the floor."""


class Places(NamedTuple):
    """The pelvis. See `Forecast`."""

    position: Values
    path: Values
    path_radius: Values


def _count(library: ModuleType, start: int, stop: int, like: Values) -> Values:
    return library.arange(start, stop, dtype=like.dtype, device=like.device)


def fan(library: ModuleType, weights: Values) -> Values:
    """(batch, samples, 2): a step aside for each future, within a unit disc, with a mean of zero.

    Without it all futures would share one path, and would enter a zone together or not at all.
    """
    angle = _count(library, 0, weights.shape[1], weights) * GOLDEN_ANGLE
    distance = library.sqrt((weights.cumsum(1) - weights).clip(min=0))
    steps = distance[..., None] * library.stack([library.cos(angle), library.sin(angle)], -1)
    return steps - weights[:, None] @ steps


def continued(
    library: ModuleType,
    course: Course,
    history: Values,
    futures: Values,
    weights: Values,
    period_s: float,
) -> Places:
    """The body is centred on its points' height, and its lowest joint stays at one level."""
    speed = library.sqrt((course.velocity**2).sum(1))[:, None]
    velocity = (course.velocity * speed**2 / (speed**2 + SWAY_M_S**2))[:, None]
    past = _count(library, 1 - history.shape[1], 1, history)[:, None] * period_s
    ahead = _count(library, 1, 1 + futures.shape[2], history)[:, None] * period_s
    now, lowest = course.place[:, None, :2], library.amin(history[..., 2], 2)
    floor = course.place[:, 2] - history[:, -1, :, 2].mean(1) + lowest[:, -1]
    position = library.concatenate([now + velocity * past, (floor[:, None] - lowest)[..., None]], 2)

    walking = (speed / WALKING_M_S).clip(max=1)
    drift = (STANDING_DRIFT_M_S + walking * (WALKING_DRIFT_M_S - STANDING_DRIFT_M_S)) * ahead[:, 0]
    aside = fan(library, weights)[:, :, None] * drift[:, None, :, None]
    ground = (now + velocity * ahead)[:, None] + aside
    rise = floor[:, None, None] - library.amin(futures[..., 2], 3)
    path = library.concatenate([ground, rise[..., None]], 3)
    return Places(position, path, PLACE_RADIUS_M + drift)
