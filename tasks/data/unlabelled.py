"""Captures without labels, as the windows that a room would give a model."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from mmpred_models.clouds.cropping import crop_and_pad
from mmpred_models.clouds.windowing import pad
from mmpred_models.errors import InputError
from mmpred_models.settings.annotations import Share
from mmpred_models.spec import DataSpec
from mmpred_radar.arrays import Array
from mmpred_radar.captures.fitness import check
from mmpred_radar.captures.reading import read_capture
from mmpred_radar.rooms.following import Follower
from tasks.runtime.workspace import content_of, digest, in_project

FOLDER = "data/raw/unlabelled"
STORED = "unlabelled.npy"
MARK = "with unlabelled captures"
NOT_CAPTURES = (".cfg", ".md")
MOST_WINDOWS, MOST_EACH = 20_000, 3000
"""A longer capture is thinned evenly, and so is a larger collection."""


@dataclass(frozen=True, kw_only=True)
class Unlabelled:
    share: Share = 0.2
    """Windows of the captures that join a batch, as a share of it."""
    anchor: Share = 0.0
    """The starting network's share in their labels. The rest is the moving average's, which learns
    more from them, but can talk itself into a wrong pose."""


def listing() -> dict[str, str]:
    """Each file or folder there is one capture."""
    paths = sorted(in_project(Path(), FOLDER).glob("[!.]*"))
    return {p.name: digest(content_of(p)) for p in paths if p.suffix.lower() not in NOT_CAPTURES}


def _thinned(windows: list[Array], most: int) -> list[Array]:
    return windows[:: len(windows) // most + 1]


def _moving_people(path: Path, spec: DataSpec) -> Iterator[Array]:
    capture = read_capture(path)
    check(capture, spec, allowed=())
    follower, stride = Follower(spec, capture.radar, False), len(capture.frames) // MOST_EACH + 1
    moments = filter(None, (follower.track(points, number) for number, points in capture))
    for index, moment in enumerate(moments):
        for person in moment.people if index % stride == 0 else ():
            if person.clouds and person.state == "moving":
                frames = pad(person.clouds)
                frames[..., 2] += person.lift_m * frames.any(-1)
                cropped = crop_and_pad(torch.from_numpy(frames), spec.points, spec.sensor)
                yield cropped.numpy()


def windows_in(listed: dict[str, str], spec: DataSpec) -> Array:
    """(windows, radar frames, points, 5)."""
    folder, found = in_project(Path(), FOLDER), list[Array]()
    if listed != listing():
        raise InputError(f"the captures in {folder} changed after they were listed. Run again.")
    for name in listed:
        own = list(_moving_people(folder / name, spec))
        found += _thinned(own, min(MOST_EACH, max(1, MOST_WINDOWS // len(listed))))
    if not found:
        raise InputError(f"nobody moves in the captures in {folder}. Remove them, or add others.")
    return np.array(found)
