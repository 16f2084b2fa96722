"""MARS's takes, and their simulated twins: the same poses before a radar like MARS's."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from mmpred_radar.arrays import Array
from mmpred_radar.simulator.fitted import Fit
from tasks.data.raw import scan
from tasks.datasets.mars import Reader

PERIOD_S = Reader.period_s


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


def twins(real: list[Take], values: Mapping[str, float], seed: int) -> list[Take]:
    poses = [take.poses for take in real]
    clouds = Fit(dict(values)).twin(poses, PERIOD_S, np.random.default_rng(seed))
    return [take._replace(clouds=own) for take, own in zip(real, clouds, strict=True)]
