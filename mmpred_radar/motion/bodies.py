"""Measuring bodies (frames, joints, 3), whatever they were recorded with."""

from collections.abc import Sequence

import numpy as np

from mmpred_models.body.skeleton import HUMAN36M, Skeleton
from mmpred_models.errors import InputError
from mmpred_radar.arrays import Array

ALL_BONES_M = (1.9, 8.0)
"""An adult's add up to about 4 m, and a three-year-old's to over 2 m."""
UNITS_M = {"metres": 1.0, "centimetres": 0.01, "millimetres": 0.001}
ANKLE_HEIGHT_M = 0.08
FEWEST_BENT_KNEES, BENT_SINE = 30, 0.5


def normalised(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-9))


def bones_of(poses: Array, skeleton: Skeleton = HUMAN36M) -> Array:
    """(..., joints - 1, 3): from each joint's parent to it."""
    return poses[..., 1:, :] - poses[..., list(skeleton.parents[1:]), :]


def all_bones(poses: Array, skeleton: Skeleton = HUMAN36M) -> float:
    """What the bones' lengths usually add up to."""
    return float(np.nanmedian(np.linalg.norm(bones_of(poses, skeleton), axis=-1).sum(-1)))


def is_human_size(all_bones_m: float) -> bool:
    return ALL_BONES_M[0] <= all_bones_m <= ALL_BONES_M[1]


def unit_of(poses: Array, candidates_m: Sequence[float], source: object) -> float:
    """The first of these units in which the poses have a person's size."""
    length = all_bones(poses)
    for unit in candidates_m:
        if is_human_size(length * unit):
            return unit
    raise InputError(
        f"{source}: the poses' bones add up to {length:.4g}, where an adult's add up to about 4 m. "
        f"That is no person in units of {' or '.join(f'{unit:g}' for unit in candidates_m)} m. "
        "Give the metres in one unit as the dataset's pose_unit_m."
    )


def trunk_directions(poses: Array, skeleton: Skeleton = HUMAN36M) -> Array:
    """(frames, 3): unit vectors from the pelvis to the thorax."""
    return normalised(poses[:, skeleton.joints.index("thorax")] - poses[:, 0])


def on_floor(poses: Array) -> Array:
    """Raised or lowered as a whole, so that the floor is at z = 0."""
    lowest = np.percentile(poses[..., 2].min(1), 10)
    return np.asarray(poses + np.array([0, 0, ANKLE_HEIGHT_M - lowest]))


def facing_of(poses: Array) -> Array:
    """(frames,): how far the hips and shoulders are turned anticlockwise from facing -y."""
    left, right = (
        poses[:, [HUMAN36M.joints.index(f"{side}_{joint}") for joint in ("hip", "shoulder")]].sum(1)
        for side in ("left", "right")
    )
    return np.asarray(np.arctan2(*(left - right).T[1::-1]))


def turned_by(poses: Array, angles: Array) -> Array:
    """Anticlockwise about the z axis, by an angle for each frame."""
    ground = (poses[..., 0] + 1j * poses[..., 1]) * np.exp(1j * angles)[:, None]
    return np.stack([ground.real, ground.imag, poses[..., 2]], -1)


def with_bone_lengths(poses: Array, lengths: Array) -> Array:
    """The same motion on another body. Its lowest joint keeps its height."""
    bones = normalised(bones_of(poses)) * lengths[:, None]
    rebuilt = np.array(HUMAN36M.chains) @ bones
    legs = [HUMAN36M.joints.index(name) - 1 for name in ("left_knee", "left_ankle")]
    stride = lengths[legs].sum() / np.linalg.norm(bones_of(poses)[:, legs], axis=-1).sum(1).mean()
    rebuilt[..., :2] += stride * poses[:, :1, :2]
    rebuilt[..., 2] += (poses[..., 2].min(1) - rebuilt[..., 2].min(1))[:, None]
    return np.asarray(rebuilt)


def knee_bends(poses: Array, skeleton: Skeleton = HUMAN36M) -> Array:
    """(frames, 2): the sine of each knee's bend, positive the way that knees go."""
    hips, knees, ankles = (
        poses[:, [skeleton.joints.index(f"{side}_{joint}") for side in ("left", "right")]]
        for joint in ("hip", "knee", "ankle")
    )
    hinges = np.cross(normalised(knees - hips), normalised(ankles - knees))
    return np.asarray((hinges * normalised(hips[:, :1] - hips[:, 1:])).sum(-1))


def mirror_image(poses: Array) -> Array:
    return np.asarray(poses[:, HUMAN36M.mirrored] * (-1, 1, 1))


def knees_bend_backwards(bends: Array) -> bool:
    """Whether clearly so, from `knee_bends`. They do when one axis is reversed."""
    bent = bends[np.abs(bends) > BENT_SINE]
    return bool(len(bent) >= FEWEST_BENT_KNEES and (bent < 0).mean() > 0.9)
