"""mmPose-NLP (Sengupta and Cao, 2022): arm movements and walking, seen by two AWR1843 and a Kinect.

Its points and joints are rows of a 5 cm grid, each frame centred on its own mean.
"""

import io
import re
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray
from scipy.io.matlab import MatReadError, loadmat

from mmpred_models.errors import InputError
from mmpred_models.settings.annotations import Size, block
from mmpred_radar.arrays import Array
from mmpred_radar.captures.axes import axes_matrix, tilt_matrix
from tasks.data.arrays import read_array
from tasks.data.joints import KINECT_INDICES
from tasks.data.raw import RawFile
from tasks.data.recordings import BaseReader, Segment, Split

FILE = re.compile(r"/(vd\.npy)$|/data_1_frames/(data_tr\.mat|data_test\.mat)$")
FILES = ("VD.npy", "Data_Tr.mat", "Data_Test.mat")
AXES = axes_matrix("-y,x,z")
KINECT_JOINTS, ANKLES_AND_FEET = 25, [14, 15, 18, 19]
ROWS_PER_FRAME = 3
"""The labels run at 30 Hz."""
TEST_TAKE_ENDS = (167, 337, 504, 672, 828, 997, 1166)
"""Where the labels or the cloud jump. The file's own list is a copy of the training file's."""
VALIDATION_TAKES = slice(4, None, 10)
TILT_DEG, FILE_HEIGHT_M = -7.5, 1.26
"""In the files a walker's cloud sinks by 0.13 m for each metre, and the floor is at z = 0 two
metres away. Turned by this tilt about the origin, that floor is 1 m below this height."""
FOOT_HEIGHT_M = 0.04
PATH_ROWS = 45
"""The pelvis's path is smoothed over this many."""
WALKING_M = 0.7


class Rows(NamedTuple):
    """One .mat file. `points` and `joints` count the grid's rows from 1, and 0 is padding."""

    points: NDArray[np.int64]
    joints: NDArray[np.int64]
    centres: Array
    takes: list[slice]


def _read(file: RawFile, cells: int, is_test: bool) -> Rows:
    names = ("Input_ML", "Output_GT", "Centroid_GT", "Frames_bifurcation")
    content = io.BytesIO(file.read())
    try:
        found = loadmat(content, variable_names=names)
        points, joints = (found[name].astype(int, casting="safe") for name in names[:2])
        centres, ends = found[names[2]].astype(float), found[names[3]][:, 1].astype(int).tolist()
        points = points.squeeze(1)
    except (MatReadError, OSError, ValueError, TypeError, LookupError, zlib.error) as error:
        raise InputError(f"{file} is damaged, or is not mmPose-NLP's: {error!r}") from error
    ends = list(TEST_TAKE_ENDS) if is_test else ends
    rows, starts = max(ends, default=0), [0, *ends[:-1]]
    shapes = (len(points), joints.shape, centres.shape)
    if shapes != (rows, (rows, KINECT_JOINTS), (rows, 3)) or np.diff([0, *ends]).min(initial=1) < 1:
        raise InputError(f"{file} does not have the {rows:,} rows that its takes add up to")
    if not (np.isin(points, range(cells + 1)).all() and np.isin(joints - 1, range(cells)).all()):
        raise InputError(f"{file} names cells that VD.npy, with its {cells:,}, does not have")
    if not np.isfinite(centres).all():
        raise InputError(f"{file} has a Centroid_GT that is not a number")
    return Rows(points, joints, centres, [*map(slice, starts, ends)])


def _levelled(points: Array) -> Array:
    return points @ AXES @ tilt_matrix(TILT_DEG) - [0, 0, FILE_HEIGHT_M]


def _placed(joints: Array, centres: Array, radar_height_m: float) -> Array:
    """Centred skeletons, with their feet on the floor and their middles where the clouds' are.

    The pelvis's path is smoothed by parabolas, which do not cut a walker's turns short.
    """
    floor = joints[:, ANKLES_AND_FEET, 2].min(1) - FOOT_HEIGHT_M
    path = joints[:, 0] + np.column_stack([centres[:, :2], -floor - radar_height_m])
    if len(path) >= PATH_ROWS:
        path = scipy.signal.savgol_filter(path, PATH_ROWS, polyorder=2, axis=0)
    return joints - joints[:, :1] + path[:, None]


class Reader(BaseReader):
    """`train_every: 10` trains on every tenth training take. Validation and test stay the same."""

    period_s = 0.1
    radar_height_m: float = 1.0
    download = "Download https://github.com/radar-lab/mmPose-NLP/archive/refs/heads/main.zip"
    usual_windows = block(validation_stride=1, test_stride=1)

    def __init__(self, *, train_every: Size = 1) -> None:
        super().__init__()
        self.train_every = train_every

    def select(self, path: str) -> str | None:
        match = FILE.search(path.lower())
        return match and next(name for name in FILES if name.lower() in match.groups())

    def segments(self, files: dict[str, RawFile]) -> Iterator[Segment]:
        if missing := [name for name in FILES if name not in files]:
            raise InputError(
                f"the mmPose-NLP download has no {missing[0]}. It needs VD.npy, and both .mat "
                "files in the folder Data_1_Frames."
            )
        grid = read_array(files["VD.npy"], (3,))
        for name, file in (("train", files["Data_Tr.mat"]), ("test", files["Data_Test.mat"])):
            rows = _read(file, len(grid), name == "test")
            for number, split in self._splits(len(rows.takes), name == "test").items():
                recording = f"{name}/take{number + 1:02d}"
                yield from self._take(grid, rows, rows.takes[number], recording, split, str(file))

    def _splits(self, takes: int, is_test: bool) -> dict[int, Split]:
        if is_test:
            return dict.fromkeys(range(takes), "test")
        splits: dict[int, Split] = dict.fromkeys(range(takes)[VALIDATION_TAKES], "validation")
        training = [number for number in range(takes) if number not in splits]
        return splits | dict.fromkeys(training[:: self.train_every], "train")

    def _take(
        self, grid: Array, rows: Rows, take: slice, recording: str, split: Split, source: str
    ) -> Iterator[Segment]:
        """Every third row. Training gets the other two thirds too, as recordings of their own."""
        centres = _levelled(rows.centres[take])
        poses = _placed(grid[rows.joints[take] - 1] @ AXES, centres, self.radar_height_m)
        clouds = [
            np.pad(_levelled(grid[cells[cells > 0] - 1] + centre), ((0, 0), (0, 2)))
            for cells, centre in zip(rows.points[take], rows.centres[take], strict=True)
        ]
        for skipped in range(min(len(poses), ROWS_PER_FRAME if split == "train" else 1)):
            yield Segment(
                recording=f"{recording}+{skipped}" if skipped else recording,
                source=source,
                split=split,
                first_frame=0,
                clouds=clouds[skipped::ROWS_PER_FRAME],
                poses=poses[skipped::ROWS_PER_FRAME, KINECT_INDICES],
                action="walk" if np.ptp(centres[:, 1]) > WALKING_M else "stand",
                labels_give_place=False,
            )
