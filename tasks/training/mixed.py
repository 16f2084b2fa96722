"""A dataset's windows, with the simulated library's after them."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import torch

from mmpred_radar.arrays import Array
from tasks.pretraining.convention import Convention
from tasks.runtime.stage import DATA, Stage
from tasks.training.hardware import pick_device
from tasks.training.windows import LIBRARY, LIBRARY_SPLIT, WINDOWS, Windows


class MixedWindows(Windows):
    """The library is as this dataset's radar and labels would have it. None of it validates."""

    def __init__(
        self, device: torch.device, folder: Path = WINDOWS, library: Path = LIBRARY, drawn: int = 0
    ) -> None:
        super().__init__(device, folder, drawn)
        self.simulated = simulated = Windows(device, library)
        assert self.pelvises is not None
        assert simulated.pelvises is not None
        self.lift_m = self.spec.source.home[2] - simulated.spec.source.home[2]
        self.convention = Convention(simulated.poses, self.poses[self.starts[self.split("train")]])
        poses = self.convention(simulated.poses)
        pelvises = simulated.pelvises.clone()
        # The feet stay on the floor.
        pelvises[:, 2] += self.lift_m + simulated.poses[..., 2].amin(1) - poses[..., 2].amin(1)
        added = simulated.table[simulated.table["split"] == LIBRARY_SPLIT]
        added = added.assign(row=added["row"] + len(self.poses))
        self.index(pd.concat([self.table, added], ignore_index=True))
        self.given = self.poses = torch.cat([self.poses, poses])
        self.pelvises = torch.cat([self.pelvises, pelvises])

    def stored_clouds(self) -> Iterator[Array]:
        yield from super().stored_clouds()
        for cloud in self.simulated.stored_clouds():
            yield self._lifted(cloud) if self.lift_m else cloud

    def _lifted(self, cloud: Array) -> Array:
        lifted = cloud.copy()
        lifted[cloud[:, :3].any(1), 2] += self.lift_m
        return lifted


def windows_of(stage: Stage) -> Windows:
    """Those that a stage, or a step of pretraining, learns from."""
    device, drawn = pick_device(stage.settings["device"]), stage.settings.get("library_windows", 0)
    if stage.parts != DATA:
        return Windows(device, LIBRARY, drawn)
    return MixedWindows(device, drawn=drawn) if drawn else Windows(device)
