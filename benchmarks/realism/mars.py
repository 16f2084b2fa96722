"""MARS's takes, and their simulated twins: the same poses before a radar like MARS's."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from mmpred_radar.arrays import Array
from mmpred_radar.simulator.fitted import Fit
from mmpred_radar.simulator.scatterers import JOINT
from tasks.data.raw import scan
from tasks.datasets.mars import Reader

PERIOD_S = Reader.period_s
GLITCH_M = 0.01
"""A joint stays this near the median of its own and its two neighbouring frames."""
LEGS = [number for name, number in JOINT.items() if name.endswith(("knee", "ankle"))]
TRUNK = [
    number
    for name, number in JOINT.items()
    if not name.endswith(("knee", "ankle", "elbow", "wrist"))
]


class Take(NamedTuple):
    subject: str
    family: str
    clouds: list[Array]
    poses: Array


def takes(data: Path, split: str) -> list[Take]:
    reader = Reader()
    with TemporaryDirectory() as cache:
        return [
            Take(str(segment.subject), str(segment.action), list(segment.clouds), segment.poses)
            for segment in reader.segments(scan(data / "MARS-main.zip", reader.select, Path(cache)))
            if segment.split == split
        ]


def _steadied(poses: Array, values: Mapping[str, float]) -> Array:
    """A Kinect's joints jitter, which a radar would take for movement. It is also early."""
    widths = np.full(poses.shape[1], values["smoothing_frames"])
    widths[LEGS], widths[TRUNK] = values["leg_smoothing_frames"], values["trunk_smoothing_frames"]
    near = np.arange(-4, 5)
    weights = np.exp(-0.5 * ((near + values["delay_frames"]) / widths.clip(min=0.3)[:, None]) ** 2)
    rows = (np.arange(len(poses))[:, None] + near).clip(0, len(poses) - 1)
    middle = np.median(poses[rows[:, 3:6]], 1)
    poses = middle + (poses - middle).clip(-GLITCH_M, GLITCH_M)
    return np.einsum("fnjx,jn->fjx", poses[rows], weights / weights.sum(1, keepdims=True))


def twins(real: list[Take], values: Mapping[str, float], seed: int) -> list[Take]:
    offset = [values[f"offset_{axis}_m"] for axis in "xyz"]
    smooth = [_steadied(take.poses, values) for take in real]
    # One call serves all takes. A pose from just before each gives its first frame a speed.
    led_in = [np.concatenate([2 * each[:1] - each[:2][-1:], each]) for each in smooth]
    fit, rng = Fit(dict(values)), np.random.default_rng(seed)
    clouds = iter(fit.radar.observe(np.concatenate(led_in) + offset, PERIOD_S, rng, fit.room))
    return [
        take._replace(clouds=[next(clouds) for _ in poses][1:])
        for take, poses in zip(real, led_in, strict=True)
    ]
