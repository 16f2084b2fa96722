"""Clouds made by hand, so that a test knows where everyone is."""

import numpy as np
import pandas as pd

from mmpred_models.clouds.points import POINT_COLUMNS


def body(rng, place, velocity=(0, 0), points=25, limbs_m_s=0.4, tag=30):
    """`tag` is every point's intensity, by which a test tells whose it is."""
    xyz = rng.normal((*place, 0.1), (0.15, 0.1, 0.4), (points, 3))
    radial = xyz[:, :2] @ velocity / np.linalg.norm(xyz, axis=1)
    return np.column_stack([xyz, rng.normal(radial, limbs_m_s), np.full(points, tag)])


def walk(rng, start, end, frames, **options):
    """A cloud every 0.1 s."""
    velocity = np.subtract(end, start) / (0.1 * (frames - 1))
    return [body(rng, place, velocity, **options) for place in np.linspace(start, end, frames)]


def exercise(rng, place, frames, **options):
    return walk(rng, place, place, frames, **options)


def nothing(frames):
    return [np.empty((0, 5))] * frames


def together(*takes):
    return [np.concatenate(clouds) for clouds in zip(*takes, strict=True)]


def table_of(clouds, numbers=None):
    table = pd.DataFrame(np.concatenate(clouds), columns=list(POINT_COLUMNS))
    numbers = range(len(clouds)) if numbers is None else numbers
    table.insert(0, "frame", np.repeat(numbers, [len(cloud) for cloud in clouds]))
    return table


def along(rng, places, **options):
    """A cloud every 0.1 s, at each of the places."""
    velocities = np.gradient(places, 0.1, axis=0)
    return [body(rng, *each, **options) for each in zip(places, velocities, strict=True)]
