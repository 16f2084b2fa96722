"""Poses for unlabelled windows, from the network that is learning them.

Its answers for a clean window and its mirror image, averaged, are better than its answer for a
disturbed one. So that is something to learn from.
"""

import copy

import numpy as np
import torch
from torch import Tensor

from mmpred_models.clouds.sightline import sighted
from mmpred_models.tpr.pose import PoseRegressor
from tasks.data.unlabelled import STORED, Unlabelled
from tasks.training.windows import Windows

MIRROR = (-1.0, 1.0, 1.0, 1.0, 1.0)


def _both_ways(pose: PoseRegressor, clouds: Tensor) -> Tensor:
    flip = clouds.new_tensor(MIRROR)
    own, mirrored = pose(torch.cat([clouds, clouds * flip])).poses.chunk(2)
    return (own + mirrored[:, :, pose.spec.skeleton.mirrored] * flip[:3]) / 2


class SelfTeaching:
    def __init__(self, windows: Windows, settings: Unlabelled) -> None:
        self.sensor, self.settings = windows.spec.sensor, settings
        self.clouds = torch.from_numpy(np.load(windows.folder / STORED)).to(windows.device)

    def begin(self, start: PoseRegressor, average: PoseRegressor) -> None:
        self.start, self.average = copy.deepcopy(start).eval(), average

    @torch.no_grad()
    def draw(self, batch: int) -> tuple[Tensor, Tensor]:
        """Clouds and histories, to join a batch of that size."""
        count, anchor = max(1, round(self.settings.share * batch)), self.settings.anchor
        clouds, _ = sighted(self.clouds[torch.randint(len(self.clouds), (count,))], self.sensor)
        teachers = (anchor, self.start), (1 - anchor, self.average)
        labels = [share * _both_ways(each, clouds) for share, each in teachers if share]
        return clouds, torch.stack(labels).sum(0)
