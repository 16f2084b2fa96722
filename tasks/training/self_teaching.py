"""Poses for unlabelled windows, from the network that is learning them.

Its answers for a clean window and its mirror image, averaged, are better than its answer for a
disturbed one. So that is something to learn from.
"""

import numpy as np
import torch
from torch import Tensor

from mmpred_models.clouds.sightline import sighted
from mmpred_models.tpr.pose import PoseRegressor
from tasks.data.unlabelled import STORED, Unlabelled
from tasks.training.mixed import MixedWindows
from tasks.training.windows import Windows

MIRROR = (-1.0, 1.0, 1.0, 1.0, 1.0)
BATCH = 64


def _both_ways(pose: PoseRegressor, clouds: Tensor) -> Tensor:
    flip = clouds.new_tensor(MIRROR)
    own, mirrored = pose(torch.cat([clouds, clouds * flip])).poses.chunk(2)
    return (own + mirrored[:, :, pose.spec.skeleton.mirrored] * flip[:3]) / 2


class SelfTeaching:
    def __init__(self, windows: Windows, settings: Unlabelled) -> None:
        self.windows, self.settings = windows, settings
        stored = torch.from_numpy(np.load(windows.folder / STORED)).to(windows.device)
        self.clouds, _ = sighted(stored, windows.spec.sensor)

    @torch.no_grad()
    def begin(self, start: PoseRegressor, average: PoseRegressor) -> None:
        self.average = average
        self.first = torch.cat(
            [_both_ways(start.eval(), each) for each in self.clouds.split(BATCH)]
        )
        if isinstance(self.windows, MixedWindows):  # A pretrained network has the library's joints.
            self.first = self.windows.convention(self.first)

    @torch.no_grad()
    def draw(self, batch: int) -> tuple[Tensor, Tensor]:
        """Clouds and histories, to join a batch of that size."""
        rows = torch.randint(len(self.clouds), (max(1, round(self.settings.share * batch)),))
        labels, anchor = self.first[rows], self.settings.anchor
        if anchor < 1:
            labels = _both_ways(self.average, self.clouds[rows]).lerp(labels, anchor)
        return self.clouds[rows], labels
