"""Sliding windows over segments."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mmpred_models.core.settings import Amount, Count, Positive, Size
from tasks.data.recordings import GROUPS


@dataclass(frozen=True, kw_only=True)
class WindowSettings:
    lead_in: Count
    history: Size
    future: Size
    train_stride: Size
    eval_stride: Size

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
    """A row per window, none crossing a segment. `row` and `frame` are of its first lead-in frame."""
    stride = np.where(segments["split"] == "train", settings.train_stride, settings.eval_stride)
    counts = ((segments["frames"] - settings.length) // stride + 1).clip(lower=0)
    windows = segments.assign(stride=stride).loc[segments.index.repeat(counts)]
    offset = windows.groupby(level=0).cumcount() * windows["stride"]
    windows = windows.assign(row=windows["first_row"] + offset, frame=windows["first_frame"] + offset)
    return windows[["row", "recording", "frame", "split", *GROUPS]].reset_index(drop=True)
