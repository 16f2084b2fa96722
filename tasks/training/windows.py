"""Batches of windows from the `window` stage's shards."""

import json
import os
import tempfile
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from mmpred_models.core.points import POINT_COLUMNS
from mmpred_models.core.spec import DataSpec
from tasks.data.frames import FrameTable

WINDOWS = Path("data/windows")


def read_spec(folder: Path = WINDOWS) -> DataSpec:
    return DataSpec.from_dict(json.loads((folder / "spec.json").read_bytes()))


class Windows:
    """A window is known by its number: its position in windows.parquet."""

    def __init__(self, device: torch.device, folder: Path = WINDOWS) -> None:
        self.device, self.folder, self.spec = device, folder, read_spec(folder)
        self.table = pd.read_parquet(folder / "windows.parquet")
        self.starts = torch.tensor(self.table["row"].to_numpy())
        self.poses = torch.from_numpy(FrameTable(folder / "shards").poses())
        self.unpacked: dict[int, IO[bytes]] = {}

    def split(self, name: str) -> Tensor:
        return torch.from_numpy(np.flatnonzero(self.table["split"] == name))

    def _poses(self, numbers: Tensor, first: int, count: int) -> Tensor:
        return self.poses[self.starts[numbers, None] + first + torch.arange(count)].to(self.device)

    def history(self, numbers: Tensor) -> Tensor:
        return self._poses(numbers, self.spec.lead_in, self.spec.history)

    def future(self, numbers: Tensor) -> Tensor:
        return self._poses(numbers, self.spec.radar_frames, self.spec.future)

    def _unpack(self, points: int) -> IO[bytes]:
        """The clouds in a nameless file: random access at any size, and no litter after a kill."""
        file = tempfile.TemporaryFile(dir=self.folder.parent)  # noqa: SIM115
        file.writelines(cloud[:points].tobytes() for cloud in FrameTable(self.folder / "shards"))
        file.flush()
        return file

    def clouds(self, numbers: Tensor, points: int) -> Tensor:
        """(windows, radar frames, at most `points`, 5): only as much as the network will read."""
        points = min(points, self.spec.points)
        if points not in self.unpacked:
            self.unpacked[points] = self._unpack(points)
        clouds = np.empty(
            (len(numbers), self.spec.radar_frames, points, len(POINT_COLUMNS)), np.float32
        )
        file, frame_bytes = self.unpacked[points].fileno(), clouds[0, 0].nbytes
        for slot, start in zip(clouds, self.starts[numbers].tolist(), strict=True):
            os.preadv(file, [slot.data], start * frame_bytes)
        return torch.from_numpy(clouds).to(self.device)
