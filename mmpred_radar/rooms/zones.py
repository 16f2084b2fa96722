"""Boxes in the room, and whether a forecast enters them."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple, Self

import numpy as np

from mmpred_models.errors import InputError
from mmpred_models.forecast import Forecast

Span = tuple[float, float]
ANY_HEIGHT = (-math.inf, math.inf)
WARNING_PROBABILITY = 0.3


class Entry(NamedTuple):
    probability: float
    """That any joint is in the zone at some moment within the horizon."""
    in_s: float | None
    """The median time to it, among the futures that enter: 0 if inside now, None if none does."""

    @property
    def warning(self) -> bool:
        """Whether an entry is likely enough to act on."""
        return self.probability >= WARNING_PROBABILITY


@dataclass(frozen=True)
class Zone:
    """From and to along each axis, in metres from the radar: x right, y forward, z up."""

    name: str
    x: Span
    y: Span
    z: Span = ANY_HEIGHT

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise InputError(f"a zone needs a name, not {self.name!r}")
        for axis, span in zip("xyz", (self.x, self.y, self.z), strict=True):
            pair = np.shape(span) == (2,) and all(isinstance(end, Real) for end in span)
            if not (pair and span[0] < span[1]):
                raise InputError(
                    f"zone {self.name!r} has {axis} = {span!r}, but needs two numbers, the smaller "
                    "first"
                )

    @classmethod
    def parse(cls, text: str) -> Self:
        name, _, ends = text.rpartition("=")
        try:
            numbers = [float(end) for end in ends.split(",")]
        except ValueError:
            numbers = []
        if len(numbers) not in (4, 6) or not name.strip():
            raise InputError(
                f"the zone {text!r} must be NAME=X0,X1,Y0,Y1 or NAME=X0,X1,Y0,Y1,Z0,Z1"
            )
        return cls(name.strip(), *zip(numbers[::2], numbers[1::2], strict=True))

    def reached(self, motion: np.ndarray) -> np.ndarray:
        """Joints (..., frames, joints, 3) -> (..., frames): whether one is inside in that frame, or
        passed through since the frame before, so that a thin zone is not stepped over."""
        low, high = np.array([self.x, self.y, self.z], motion.dtype).T
        before = np.concatenate([motion[..., :1, :, :], motion[..., :-1, :, :]], -3)
        step = np.where(motion == before, 1e-12, motion - before)
        at_low, at_high = (low - before) / step, (high - before) / step
        enters, leaves = np.minimum(at_low, at_high).max(-1), np.maximum(at_low, at_high).min(-1)
        return (enters.clip(min=0) <= leaves.clip(max=1)).any(-1)

    def entry(self, forecast: Forecast, period_s: float) -> Entry:
        """By the forecast's first window, whose frames are `period_s` apart."""
        futures = forecast.futures[0] + forecast.path[0, :, :, None]
        now = forecast.history[0, -1] + forecast.position[0, -1]
        motion = np.concatenate([np.broadcast_to(now, futures[:, :1].shape), futures], 1)
        if not self._overlaps(motion):
            return Entry(0.0, None)
        entered = np.logical_or.accumulate(self.reached(motion), 1)
        by_frame = forecast.weights[0].astype(float) @ entered
        if not by_frame[-1]:
            return Entry(0.0, None)
        frames = int(np.argmax(by_frame >= by_frame[-1] / 2))
        return Entry(min(1.0, round(float(by_frame[-1]), 5)), round(frames * period_s, 6))

    def _overlaps(self, motion: np.ndarray) -> bool:
        """Whether the box around all of the motion does. Most people are far from most zones."""
        return all(
            motion[..., axis].max() >= low and motion[..., axis].min() <= high
            for axis, (low, high) in enumerate((self.x, self.y, self.z))
        )
