"""The real recordings, each as frames on a 10 Hz clock."""

import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from mmpred_models.clouds.windowing import Retimer, pad
from mmpred_models.spec import Sensor
from mmpred_radar import Person, Radar, Room, read_capture
from mmpred_radar.arrays import Array
from mmpred_radar.captures.capture import Capture
from mmpred_radar.captures.fitness import level
from tasks.data.label_offset import label_offset
from tasks.data.raw import scan
from tasks.datasets.mars import Reader

PERIOD_S = 0.1
RADAR = Radar(PERIOD_S)
WALKERS = {
    "mmGait, 77 GHz": "mmgait/*77GHz*",
    "mmGait, 60 GHz": "mmgait/*60GHz*",
    "RadHAR": "radhar/walk/*",
}
EXERCISES = {
    "Squats": "radhar/squats/*",
    "Jumping jacks": "radhar/jack/*",
    "Jumps": "radhar/jump/*",
    "Boxing": "radhar/boxing/*",
}
TUNED_ON = ("*-002.csv", "*-013.csv", "*20_[a-z]*.txt", "*walk_20_12.txt")
"""Only files with these names may train or tune anything. The others score it."""


class Take(NamedTuple):
    clouds: list[Array]
    truth: Array
    """MARS: joints (frames, joints, 3). A walker: their place (frames, 2)."""

    def velocity(self, now: int) -> Array:
        return (self.truth[now + 1] - self.truth[now - 1]) / (2 * PERIOD_S)

    def cut(self, start: int, frames: int) -> "Take":
        return Take(self.clouds[start : start + frames], self.truth[start : start + frames])

    def moved(self, x: float, y: float) -> "Take":
        step = np.array([x, y, 0, 0, 0])
        return Take(
            [cloud + step for cloud in self.clouds], self.truth + step[: self.truth.shape[-1]]
        )

    def mirrored(self) -> "Take":
        flip = np.array([-1, 1, 1, 1, 1])
        return Take([cloud * flip for cloud in self.clouds], self.truth * flip[:2])


def overlaid(takes: Sequence[Take]) -> list[Array]:
    """Nobody shadows anybody, and the radar's limit on points does not apply."""
    return [np.concatenate(each) for each in zip(*(take.clouds for take in takes), strict=True)]


def medians(clouds: Sequence[Array]) -> Array:
    """Each frame's median moving point beyond y = 0.4 m, on the floor. NaN where it has none."""
    moving = (cloud[(cloud[:, 3] != 0) & (cloud[:, 1] > 0.4), :2] for cloud in clouds)
    return np.array([np.median(each, 0) if len(each) else (np.nan, np.nan) for each in moving])


def walker(capture: Capture) -> Take:
    """Their true place is each frame's median, smoothed."""
    radar = capture.radar
    retimer = Retimer(radar.period_s if radar.period_s < 0.08 else PERIOD_S, PERIOD_S)
    frames = ((level(points, radar), number) for number, points in capture)
    clouds = [tick.points for frame in frames for tick in retimer.push(*frame)]
    middles = medians(clouds)
    seen = np.flatnonzero(np.isfinite(middles[:, 0]))
    places = np.column_stack([np.interp(range(len(clouds)), seen, at) for at in middles[seen].T])
    return Take(clouds, gaussian_filter1d(median_filter(places, (5, 1)), 2, axis=0))


def followed(room: Room, clouds: Sequence[Array]) -> Iterator[list[Person]]:
    """What `push` gives for each frame, but in batches, which are quicker."""
    moments = [moment for cloud in clouds if (moment := room.track(cloud))]
    for start in range(0, len(moments), 64):
        yield from room.forecast(moments[start : start + 64])


class Recordings:
    """With `tuning`, MARS's validation files and the walkers that were tuned on."""

    def __init__(self, folder: Path, tuning: bool, sensor: Sensor) -> None:
        """`sensor` is the model's, which decides where MARS's labels stand."""
        self.folder, self.tuning, self.sensor = folder, tuning, sensor
        self.scratch = tempfile.TemporaryDirectory()
        self.unpacked = Path(self.scratch.name)

    def unpack(self, pattern: str, split: bool = True) -> list[Path]:
        """The files of rooms.zip that match. With `split`, only this side's of `TUNED_ON`."""

        def wanted(name: str) -> bool:
            tuned_on = any(fnmatch(Path(name).name, each) for each in TUNED_ON)
            return fnmatch(name, pattern) and (tuned_on == self.tuning or not split)

        with zipfile.ZipFile(self.folder / "rooms.zip") as rooms:
            names = sorted(filter(wanted, rooms.namelist()))
            return [Path(rooms.extract(name, self.unpacked)) for name in names]

    def _takes(self, patterns: dict[str, str]) -> dict[str, list[Take]]:
        return {
            name: [walker(read_capture(path)) for path in self.unpack(pattern)]
            for name, pattern in patterns.items()
        }

    @cached_property
    def mars(self) -> list[Take]:
        """Unbroken stretches, with the labels moved to the radar's origin as training found it."""
        reader = Reader()
        files = scan(self.folder / "MARS-main.zip", reader.select, self.unpacked / "checksums")
        segments = list(reader.segments(files))
        training = [each for each in segments if each.split == "train"]
        clouds = [cloud for each in training for cloud in each.clouds]
        poses = np.concatenate([each.poses for each in training])
        offset = label_offset(pad(clouds), poses, [], self.sensor)
        split = "validation" if self.tuning else "test"
        return [Take(list(s.clouds), s.poses + offset) for s in segments if s.split == split]

    @cached_property
    def walkers(self) -> dict[str, list[Take]]:
        return self._takes(WALKERS)

    @cached_property
    def exercises(self) -> dict[str, list[Take]]:
        return self._takes(EXERCISES)

    def named(self, name: str) -> list[Take]:
        if name == "MARS":
            return self.mars
        return (self.walkers if name in WALKERS else self.exercises)[name]
