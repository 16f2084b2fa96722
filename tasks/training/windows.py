"""Batches of windows from the `window` stage's shards."""

import copy
import json
import math
import tempfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from mmpred_models.clouds.points import POINT_COLUMNS
from mmpred_models.saving.format1 import migrated_spec
from mmpred_models.spec import DataSpec
from mmpred_radar.arrays import Array
from tasks.data.frames import FrameTable, given_poses
from tasks.data.splits import TRAINED_ON_VALIDATION
from tasks.training.hardware import fits_on

WINDOWS, LIBRARY = Path("data/windows"), Path("data/library")
LIBRARY_SPLIT = "library"
"""Of simulated windows that are learnt from. They come last in a table, in random order."""
LIBRARY_SAMPLE = 30_000
WALKING_M_S = 0.4
TWIN = "twin"


def read_spec(folder: Path = WINDOWS) -> DataSpec:
    fields = json.loads((folder / "spec.json").read_bytes())
    return DataSpec.from_dict(fields if "source" in fields else migrated_spec(fields))


def _thinned(numbers: Tensor, most: int | None) -> Tensor:
    return numbers[:: math.ceil(len(numbers) / most)] if most else numbers


class Windows:
    """A window is known by its number: its position in windows.parquet."""

    def __init__(self, device: torch.device, folder: Path = WINDOWS, drawn: int = 0) -> None:
        """Each epoch has every training window, and `drawn` of the library's."""
        self.device, self.folder, self.spec, self.drawn = device, folder, read_spec(folder), drawn
        self.index(pd.read_parquet(folder / "windows.parquet"))
        shards = FrameTable(folder / "shards")
        labels, pelvises = shards.poses(), shards.pelvises()
        given = given_poses(folder, labels)
        self.poses = torch.from_numpy(labels).to(device)
        self.given = self.poses if given is labels else torch.from_numpy(given).to(device)
        self.pelvises = None if pelvises is None else torch.from_numpy(pelvises).to(device)
        """(rows, 3): where the labels put each frame's pelvis."""
        self.twin_folder = ""
        """Where, in a part's folder, the weights that are trained on these windows go."""
        self.unpacked: dict[int, Tensor | IO[bytes]] = {}

    def index(self, table: pd.DataFrame) -> None:
        self.table, self.starts = table, torch.tensor(table["row"].to_numpy())
        self.room = torch.tensor(table[["rows_before", "rows_after"]].to_numpy())
        self.library_start = int((table["split"] != LIBRARY_SPLIT).sum())

    def is_recorded(self, numbers: Tensor) -> Tensor:
        """Which are the dataset's own windows, and not the library's."""
        return numbers < self.library_start

    def library_sample(self) -> Tensor:
        """The library's windows that `encode` keeps as they were simulated."""
        return self.split(LIBRARY_SPLIT)[:LIBRARY_SAMPLE]

    def taught(self, most: int) -> Tensor:
        """At most that many training windows, and twice as many of the library's sample."""
        return torch.cat([self.split("train", most), self.library_sample()[: 2 * most]])

    def split(self, name: str, most: int | None = None) -> Tensor:
        return _thinned(torch.from_numpy(np.flatnonzero(self.table["split"] == name)), most)

    @cached_property
    def _validation_halves(self) -> tuple[Tensor, Tensor]:
        """Each segment's earlier and later windows, with no frame in both where there is room."""
        numbers = self.split("validation")
        (before, after), length = self.room[numbers].T, self.spec.radar_frames + self.spec.future
        apart = numbers[after - before >= length], numbers[before - after >= length]
        halves = numbers[before <= after], numbers[before > after]
        alternate = numbers[::2], numbers[1::2] if len(numbers) > 1 else numbers
        fewest = max(1, len(numbers) // 4)
        return next(each for each in (apart, halves, alternate) if min(map(len, each)) >= fewest)

    def choosing(self, most: int) -> Tensor:
        """The validation windows that choose checkpoints."""
        return _thinned(self._validation_halves[0], most)

    def calibrating(self, most: int) -> Tensor:
        """The others. A checkpoint looks better than it is on the windows that chose it."""
        return _thinned(self._validation_halves[1], most)

    def for_twin(self) -> "Windows | None":
        """Where the ends of the training takes also validate: the same, without those ends.

        A model that has seen its validation windows cannot be calibrated on them. Its twin, trained
        in the same way on these, can.
        """
        table, length = self.table, self.spec.radar_frames + self.spec.future
        if TRAINED_ON_VALIDATION not in self.spec.marks:
            return None
        first = table["recording"].map(
            table[table["split"] == "validation"].groupby("recording")["frame"].min()
        )
        shared = (table["split"] == "train") & (table["frame"] + length > first)
        apart = copy.copy(self)
        apart.table, apart.twin_folder = table.assign(split=table["split"].mask(shared)), TWIN
        # A new tempo must not reach into the validation frames either.
        free = torch.tensor(
            (first - table["frame"] - length).fillna(table["rows_after"]).to_numpy()
        )
        training = torch.tensor((table["split"] == "train").to_numpy())
        apart.room = self.room.clone()
        apart.room[training, 1] = self.room[training, 1].minimum(free[training].long())
        return apart

    def _own_order(self, shuffler: torch.Generator | None) -> Tensor:
        numbers = self.split("train")
        if "weight" not in self.table:
            return numbers[torch.randperm(len(numbers), generator=shuffler)]
        weights = torch.tensor(self.table["weight"].to_numpy())[numbers]
        return numbers[weights.multinomial(len(numbers), replacement=True, generator=shuffler)]

    def library_draw(self, shuffler: torch.Generator | None = None) -> Tensor:
        if not self.drawn:
            return torch.empty(0, dtype=torch.long)
        return torch.randint(self.library_start, len(self.table), (self.drawn,), generator=shuffler)

    def training_order(self, shuffler: torch.Generator | None = None) -> Tensor:
        numbers = torch.cat([self._own_order(shuffler), self.library_draw(shuffler)])
        return numbers[torch.randperm(len(numbers), generator=shuffler)] if self.drawn else numbers

    def either_side(self, numbers: Tensor) -> Tensor:
        """Which are of simulated walkers, who may be taken for their mirror image."""
        if not self.drawn or self.pelvises is None:
            return torch.zeros(len(numbers), dtype=torch.bool, device=self.device)
        spec, simulated = self.spec, ~self.is_recorded(numbers).to(self.device)
        first, last = (
            self.pelvises[self.starts[numbers] + at] for at in (0, spec.radar_frames - 1)
        )
        travel_m = WALKING_M_S * spec.period_s * (spec.radar_frames - 1)
        return simulated & ((last - first)[:, :2].norm(dim=1) > travel_m)

    def _take(self, poses: Tensor, numbers: Tensor, first: int, count: int) -> Tensor:
        return poses[self.starts[numbers, None] + first + torch.arange(count)]

    def history(self, numbers: Tensor) -> Tensor:
        return self._take(self.poses, numbers, self.spec.lead_in, self.spec.history)

    def given_history(self, numbers: Tensor) -> Tensor:
        return self._take(self.given, numbers, self.spec.lead_in, self.spec.history)

    def future(self, numbers: Tensor) -> Tensor:
        return self._take(self.poses, numbers, self.spec.radar_frames, self.spec.future)

    def within_segment(self, numbers: Tensor, times: Tensor) -> Tensor:
        """`times` (windows, frames), or a window's own where they would leave its segment."""
        (before, after), own = self.room[numbers].T, torch.arange(times.shape[1])
        fits = (times.amin(1) >= -before) & (times.amax(1) <= own[-1] + after)
        return torch.where(fits[:, None], times, own)

    def poses_at(self, numbers: Tensor, times: Tensor) -> Tensor:
        """Interpolated at `times` (windows, frames), counted from each window's first frame."""
        earlier, later = (
            self.poses[self.starts[numbers, None] + frames.long()]
            for frames in (times.floor(), times.ceil())
        )
        return earlier.lerp(later, (times % 1).to(self.device)[..., None, None])

    def stored_clouds(self) -> Iterator[Array]:
        return iter(FrameTable(self.folder / "shards"))

    def _unpack(self, points: int) -> Tensor | IO[bytes]:
        """The clouds on the device, or else in a nameless file, which no kill leaves behind."""
        file = tempfile.TemporaryFile(dir=self.folder.parent)  # noqa: SIM115
        file.writelines(cloud[:points].tobytes() for cloud in self.stored_clouds())
        file.flush()
        if not fits_on(self.device, file.tell()):
            return file
        with file:
            file.seek(0)
            clouds = np.fromfile(file, np.float32).reshape(-1, points, len(POINT_COLUMNS))
        return torch.from_numpy(clouds).to(self.device)

    def clouds(self, numbers: Tensor, points: int, frames: Tensor | None = None) -> Tensor:
        """(windows, radar frames, at most `points`, 5): only as much as the network will read.

        `frames` (windows, radar frames) are taken instead of each window's own.
        """
        points = min(points, self.spec.points)
        if points not in self.unpacked:
            self.unpacked[points] = self._unpack(points)
        rows = self.starts[numbers, None]
        rows = rows + (torch.arange(self.spec.radar_frames) if frames is None else frames)
        if isinstance(unpacked := self.unpacked[points], Tensor):
            return unpacked[rows]
        firsts = rows.amin(1)
        offsets = (rows - firsts[:, None]).numpy()
        spans = np.empty((len(rows), offsets.max() + 1, points, len(POINT_COLUMNS)), np.float32)
        for slot, first in zip(spans, firsts.tolist(), strict=True):
            unpacked.seek(first * slot[0].nbytes)
            unpacked.readinto(slot.data)  # type: ignore[attr-defined]
        return torch.from_numpy(spans[np.arange(len(rows))[:, None], offsets]).to(self.device)
