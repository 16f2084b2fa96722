"""Checks of what a caller passes in, so that a mistake is named, whatever its type."""

from collections.abc import Iterator, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mmpred_models.clouds.points import MAX_POINTS, POINT_COLUMNS
from mmpred_models.clouds.windowing import EMPTY
from mmpred_models.errors import InputError

Inputs = NDArray[np.floating]
"""Windows of radar frames, or of poses."""
Batches = Iterator[Sequence[NDArray[Any]]]
"""A model's outputs, for one batch of windows after another."""

PERIODS_S = (0.001, 10.0)
MAX_SAMPLES = 1000


def whole_number(name: str, value: object) -> int:
    if not isinstance(value, Integral) or int(value) < 0:
        raise InputError(f"{name} is {value!r}, but must be an integer, and not negative")
    return int(value)


def sample_count(value: object) -> int:
    if not 1 <= (samples := whole_number("samples", value)) <= MAX_SAMPLES:
        raise InputError(f"samples is {samples}, but must be from 1 to {MAX_SAMPLES}")
    return samples


def frame_number(value: object) -> int | None:
    """As Python's own integer, since a driver's unsigned one overflows when subtracted from."""
    if value is None:
        return None
    if isinstance(value, Real) and float(value).is_integer():
        return int(value)  # type: ignore[call-overload]
    raise InputError(f"the frame number is {value!r}, but must be a whole number")


def frame_period(value: object) -> float:
    shortest, longest = PERIODS_S
    if not isinstance(value, Real) or not shortest <= float(value) <= longest:
        raise InputError(f"period_s is {value!r}, but must be from {shortest:g} to {longest:g}")
    return float(value)


def numbers(name: str, values: ArrayLike) -> NDArray[np.floating]:
    array = np.asarray(values)
    if array.dtype.kind not in "fiu":
        raise InputError(f"{name} must hold real numbers, not {array.dtype}")
    return array


def as_float32(array: NDArray[np.floating]) -> NDArray[np.float32]:
    """A copy. Values that are too large become infinite, and are dropped with the other such."""
    with np.errstate(over="ignore"):
        return array.astype(np.float32)


def one_frame(points: ArrayLike) -> NDArray[np.float32]:
    """A copy, since drivers often reuse their buffer."""
    cloud = numbers("a frame", points) if np.size(points) else EMPTY
    if cloud.shape[1:] != (len(POINT_COLUMNS),):
        raise InputError(f"a frame has shape (points, 5), not {cloud.shape}")
    if len(cloud) > MAX_POINTS:
        raise InputError(f"a frame has {len(cloud):,} points; the limit is {MAX_POINTS:,}")
    return as_float32(cloud)
