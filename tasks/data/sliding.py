"""Sliding windows over segments."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mmpred_models.settings.annotations import Amount, Count, Positive, Settings, Size
from mmpred_models.spec import DataSpec
from mmpred_radar.arrays import Array
from tasks.data.recordings import GROUPS, SPLITS
from tasks.data.splits import plain_splits


@dataclass(frozen=True, kw_only=True)
class WindowSettings:
    lead_in: Count = 4
    history: Size = 5
    future: Size = 10
    train_stride: Size = 1
    validation_stride: Size = 5
    test_stride: Size = 5
    min_energy_m2: Amount = 0
    """Windows that move less are dropped (0 keeps all): see `motion_energy`."""
    balanced: bool = False
    """Training draws a subject, then a recording, then a window, rather than each window once."""
    face_forward: bool = False

    def __post_init__(self) -> None:
        if self.future < 2:
            raise ValueError("future must be at least 2 frames")

    @property
    def length(self) -> int:
        return self.lead_in + self.history + self.future


@dataclass(frozen=True, kw_only=True)
class CloudSettings:
    points: Size = 64
    crop_m: Positive | None = 1.6
    recentre_beyond_m: Amount = 0.4


def bare_spec(dataset: Settings, windows: WindowSettings, clouds: Settings | None) -> DataSpec:
    """With the right shapes, but nothing yet measured. `dataset` is as a reader describes it."""
    shapes = {name: getattr(windows, name) for name in ("lead_in", "history", "future")}
    shapes |= {name: dataset[name] for name in ("skeleton", "period_s")}
    sensor = {"height_m": dataset["radar_height_m"], **(clouds or {})}
    shapes |= {"points": sensor.pop("points", 0), "face_forward": windows.face_forward}
    source = {name: dataset[name] for name in ("dataset", "marks")}
    joints = len(dataset["skeleton"]["joints"])
    source |= {"home": [0.0] * 3, "mean_pose": [[0.0] * 3] * joints, "plausible": []}
    return DataSpec.from_dict(shapes | {"sensor": sensor, "source": source})


def slide(segments: pd.DataFrame, settings: WindowSettings) -> pd.DataFrame:
    """A row per window, none crossing a segment. `row` and `frame` are its first frame's.

    `rows_before` and `rows_after` say how much more of its segment lies on either side.
    """
    strides = {split: getattr(settings, f"{split}_stride") for split in SPLITS}
    stride = plain_splits(segments["split"]).map(strides)
    counts = ((segments["frames"] - settings.length) // stride + 1).clip(lower=0)
    windows = segments.assign(stride=stride).loc[segments.index.repeat(counts)]
    offset = windows.groupby(level=0).cumcount() * windows["stride"]
    windows = windows.assign(
        row=windows["first_row"] + offset,
        frame=windows["first_frame"] + offset,
        rows_before=offset,
        rows_after=windows["frames"] - settings.length - offset,
    )
    columns = ["row", "recording", "frame", "split", *GROUPS, "rows_before", "rows_after"]
    return windows[columns].reset_index(drop=True)


def lively(windows: pd.DataFrame, poses: Array, settings: WindowSettings) -> pd.DataFrame:
    """Without those that move less than `min_energy_m2`. `poses` are from the pelvis."""
    if not settings.min_energy_m2:
        return windows
    moves = motion_energy(poses, windows["row"], settings) > settings.min_energy_m2
    return windows[moves].reset_index(drop=True)


def balancing_weights(windows: pd.DataFrame) -> pd.Series:
    """Within a split, each subject gets the same total, and so does each of its recordings."""
    subjects = windows.groupby(["split", "subject"], dropna=False)["recording"]
    recordings = windows.groupby(["split", "recording"])["row"]
    return 1 / (subjects.transform("nunique") * recordings.transform("size"))


def motion_energy(poses: Array, starts: pd.Series, settings: WindowSettings) -> Array:
    """Each window's squared displacement from its first pose, summed over frames and joints."""
    first = starts.to_numpy() + settings.lead_in
    frames = range(settings.history + settings.future)
    return np.sum(
        [np.square(poses[first + frame] - poses[first]).sum((1, 2)) for frame in frames], 0
    )
