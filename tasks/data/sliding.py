"""Sliding windows over segments."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mmpred_models.core.settings import Amount, Count, Positive, Size
from tasks.data.frames import Array
from tasks.data.recordings import GROUPS


@dataclass(frozen=True, kw_only=True)
class WindowSettings:
    lead_in: Count
    history: Size
    future: Size
    train_stride: Size
    eval_stride: Size
    min_energy_m2: Amount
    """Windows that move less are dropped (0 keeps all): see `motion_energy`."""

    def __post_init__(self) -> None:
        if self.future < 2:
            raise ValueError("future must be at least 2 frames")

    @property
    def length(self) -> int:
        return self.lead_in + self.history + self.future


@dataclass(frozen=True, kw_only=True)
class CloudSettings:
    points: Size
    crop_m: Positive | None
    recentre_beyond_m: Amount


def slide(segments: pd.DataFrame, settings: WindowSettings) -> pd.DataFrame:
    """A row per window, none crossing a segment. `row` and `frame` are its first frame's."""
    stride = np.where(segments["split"] == "train", settings.train_stride, settings.eval_stride)
    counts = ((segments["frames"] - settings.length) // stride + 1).clip(lower=0)
    windows = segments.assign(stride=stride).loc[segments.index.repeat(counts)]
    offset = windows.groupby(level=0).cumcount() * windows["stride"]
    windows = windows.assign(
        row=windows["first_row"] + offset, frame=windows["first_frame"] + offset
    )
    return windows[["row", "recording", "frame", "split", *GROUPS]].reset_index(drop=True)


def motion_energy(poses: Array, starts: pd.Series, settings: WindowSettings) -> Array:
    """Each window's squared displacement from its first pose, summed over frames and joints."""
    first = starts.to_numpy() + settings.lead_in
    frames = range(settings.history + settings.future)
    return np.sum(
        [np.square(poses[first + frame] - poses[first]).sum((1, 2)) for frame in frames], 0
    )
