"""MARS (An and Ogras, 2021): rehabilitation movements, seen by an IWR1443 and a Kinect."""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Annotated, Literal

import numpy as np

from mmpred_models.errors import InputError
from mmpred_models.settings.annotations import Between, Size
from mmpred_radar.arrays import runs
from mmpred_radar.captures.tables import read_columns
from tasks.data.joints import KINECT
from tasks.data.mars_movements import Movement, movements_of
from tasks.data.raw import RawFile
from tasks.data.recordings import BaseReader, Segment, Split

FILE = re.compile(r"subject(\d+)/timesplit/(?:radar|kinect)_data_(?:train|validate|test)\.csv$")
PARTS: dict[str, Split] = {"train": "train", "validate": "validation", "test": "test"}
RADAR_COLUMNS = ("Frame #", "X", "Y", "Z", "Doppler", "Intensity")
POSE_COLUMNS = [f"{joint}_{axis}" for joint in KINECT for axis in "XYZ"]
HELD_BACK_SHARE = 0.2
WINDOW_FRAMES = 19


class Reader(BaseReader):
    """With `train_on: validate`, the validate files alone are trained on, for fine-tuning.

    The end of each of their movements is then held back to choose the checkpoint. `seconds` cuts
    each subject's labels, those held back included, down to that long.
    """

    period_s = 0.1
    radar_height_m = 1.0
    download = "Download https://github.com/SizheAn/MARS/archive/refs/heads/main.zip"

    def __init__(
        self,
        *,
        subjects: Sequence[Size] = (2, 3, 4),
        train_on: Literal["train", "validate"] = "train",
        seconds: Annotated[float, Between(40, 3600)] | None = None,
    ) -> None:
        super().__init__()
        self.subjects, self.adapting = sorted(set(subjects)), train_on == "validate"
        self.seconds = seconds
        if seconds and not self.adapting:
            raise ValueError("seconds is for fine-tuning, so it needs train_on: validate")

    def select(self, path: str) -> str | None:
        match = FILE.search(path.lower())
        # `wooutlier` holds the same recordings again, with outliers removed.
        wanted = match and int(match[1]) in self.subjects and "/wooutlier/" not in path.lower()
        return match[0] if match and wanted else None

    def segments(self, files: dict[str, RawFile]) -> Iterator[Segment]:
        for subject, part in product(self.subjects, list(PARTS)[self.adapting :]):
            names = [
                f"subject{subject}/timesplit/{of}_data_{part}.csv" for of in ("radar", "kinect")
            ]
            if missing := [name for name in names if name not in files]:
                raise InputError(
                    f"the MARS download has no synced_data/woutlier/{missing[0]}. "
                    "Download it again, or change datasets.mars.subjects."
                )
            yield from self._recording(files[names[0]], files[names[1]], subject, part)

    def _recording(
        self, radar_file: RawFile, pose_file: RawFile, subject: int, part: str
    ) -> Iterator[Segment]:
        radar = read_columns(radar_file.read(), radar_file, RADAR_COLUMNS)
        poses = read_columns(pose_file.read(), pose_file, POSE_COLUMNS).reshape(-1, len(KINECT), 3)
        frames = runs(radar[:, 0])
        if len(frames) != len(poses):
            raise InputError(
                f"{radar_file} has {len(frames)} frames, but {pose_file} has {len(poses)} poses. "
                "They pair row by row, so one of them is cut short or from another recording."
            )
        numbers = np.array([radar[frame.start, 0] for frame in frames], int)
        # Lost frames have no label either, so every step other than 1 ends a segment.
        stretches = runs(numbers - np.arange(len(numbers)))
        movements = movements_of(subject, part, stretches)
        if not movements:
            self.notes["frames of an unknown movement"] += len(frames)
        pieces = [(index, PARTS[part], stretch) for index, stretch in enumerate(stretches)]
        if self.adapting and part == "validate":
            if self.seconds and not movements:
                raise InputError(
                    f"datasets.mars.seconds is shared among the movements, but those in "
                    f"{radar_file} are unknown"
                )
            pieces = [*self._for_fine_tuning(stretches, movements or [])]
        for index, split, piece in pieces:
            if piece.start < piece.stop:
                yield Segment(
                    recording=f"subject{subject}/{part}",
                    source=f"{radar_file} with {pose_file}",
                    split=split,
                    first_frame=int(numbers[piece.start]),
                    clouds=[radar[frame, 1:] for frame in frames[piece]],
                    poses=poses[piece],
                    subject=f"subject{subject}",
                    action=movements[index].family if movements else None,
                )

    def _for_fine_tuning(
        self, stretches: list[slice], movements: list[Movement]
    ) -> Iterator[tuple[int, Split, slice]]:
        """Pieces of the stretches, each with its stretch's index and its split."""
        lengths = [stretch.stop - stretch.start for stretch in stretches]
        if self.seconds:
            lengths = _shared_out(round(self.seconds / self.period_s), lengths, movements)
        for index, (stretch, length) in enumerate(zip(stretches, lengths, strict=True)):
            held = int(HELD_BACK_SHARE * length)
            if self.seconds:
                held = max(held, WINDOW_FRAMES) if length >= 2 * WINDOW_FRAMES else 0
            end = stretch.start + length
            yield index, "train", slice(stretch.start, end - held)
            yield index, "validation", slice(end - held, end)


def _shared_out(frames: int, lengths: list[int], movements: list[Movement]) -> list[int]:
    """How much of each stretch to take: the same of each movement, from its longest stretches."""
    left, taken = dict.fromkeys(movements, frames // len(set(movements))), [0] * len(lengths)
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        taken[index] = min(lengths[index], left[movements[index]])
        left[movements[index]] -= taken[index]
    return taken
