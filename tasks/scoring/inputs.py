"""Windows as a user would give them to a model, and what truly happened in them."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from mmpred_models.body.poses import from_pelvis
from mmpred_models.clouds.cropping import crop_and_pad
from mmpred_models.forecaster import Forecaster
from mmpred_radar.arrays import Array
from tasks.data.frames import FrameTable, given_poses
from tasks.data.label_offset import label_offset, offset_rows


class Inputs:
    """A window is known by its first row."""

    def __init__(self, forecaster: Forecaster) -> None:
        self.spec, self.takes_radar = forecaster.spec, forecaster.takes_radar
        self.frames = FrameTable(Path("data/ingested/frames"))
        self.poses = self.frames.poses()
        self.given_poses = given_poses(Path("data/windows"), self.poses)

    def _rows(self, starts: Tensor, frames: int) -> Tensor:
        return starts[:, None] + self.spec.lead_in + torch.arange(frames)

    def given(self, starts: Tensor) -> Array:
        if self.takes_radar:
            return self.frames.windows(starts.tolist(), self.spec.radar_frames)
        return self.given_poses[self._rows(starts, self.spec.history).numpy()]

    def label_offset(self, training: Tensor | None, marks: list[str]) -> Array:
        """As the `export` stage finds it, from the training windows' first rows. With none, the
        labels are taken to be from the radar."""
        if training is None or not self.takes_radar:
            return np.zeros(3, np.float32)
        rows = training[offset_rows(len(training))].tolist()
        frames = (torch.from_numpy(self.frames.cloud(row).copy()) for row in rows)
        clouds = [crop_and_pad(frame, self.spec.points, self.spec.sensor) for frame in frames]
        return label_offset(torch.stack(clouds).numpy(), self.poses[rows], marks, self.spec.sensor)

    def pelvises(self, starts: Tensor) -> Tensor:
        """(windows, history and future frames, 3), from the labels' origin."""
        rows = self._rows(starts, self.spec.history + self.spec.future)
        return torch.from_numpy(self.poses[:, 0])[rows]

    def truth(self, starts: Tensor) -> tuple[Tensor, ...]:
        """The history and the future."""
        lengths = [self.spec.history, self.spec.future]
        motion = torch.from_numpy(self.poses)[self._rows(starts, sum(lengths))]
        return from_pelvis(motion).split(lengths, 1)
