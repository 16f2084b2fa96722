"""Bodies, and forward kinematics from joint angles. A body faces the radar: -y, left side at +x."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from mmpred_models.body.skeleton import HUMAN36M
from mmpred_radar.arrays import Array

RADAR_HEIGHT_M = 1.0
ANKLE_HEIGHT_M = 0.08
ANKLES = [HUMAN36M.joints.index(name) for name in ("left_ankle", "right_ankle")]
OFFSETS_M = {
    "pelvis": (0, 0, 0),
    "hip": (0.10, 0, -0.02),
    "knee": (0, 0, -0.43),
    "ankle": (0, 0, -0.41),
    "spine": (0, 0, 0.25),
    "thorax": (0, 0, 0.24),
    "neck": (0, 0, 0.09),
    "head": (0, 0, 0.14),
    "shoulder": (0.18, 0, -0.03),
    "elbow": (0, 0, -0.28),
    "wrist": (0, 0, -0.25),
}
"""From each joint's parent, on the left side of someone 1.75 m tall who stands still."""

Angles = dict[str, tuple[float, float, float]]
"""By joint, degrees about x, y and z. Turning a joint moves everything beyond it."""


@dataclass(frozen=True)
class Body:
    offsets: Array
    """(joints, 3)."""

    @classmethod
    def random(cls, rng: np.random.Generator) -> Self:
        size = rng.uniform(1.55, 1.92) / 1.75
        scaled = {part: size * rng.normal(1, 0.04) * np.array(at) for part, at in OFFSETS_M.items()}
        sides_and_parts = (name.rpartition("_")[::2] for name in HUMAN36M.joints)
        flip = {"right": (-1, 1, 1)}
        return cls(np.array([scaled[part] * flip.get(side, 1) for side, part in sides_and_parts]))

    @property
    def leg_m(self) -> float:
        leg = [HUMAN36M.joints.index(name) for name in ("left_knee", "left_ankle")]
        return float(np.linalg.norm(self.offsets[leg], axis=1).sum())

    def bone_lengths(self, legs: float = 1.0) -> Array:
        """(joints - 1,), with the legs' multiplied by `legs`."""
        is_leg = [name.endswith(("knee", "ankle")) for name in HUMAN36M.joints]
        return (np.linalg.norm(self.offsets, axis=1) * np.where(is_leg, legs, 1))[1:]

    def pose(self, degrees: Array) -> Array:
        """Angles (frames, joints, 3) -> joints on the floor, with the pelvis at x = y = 0."""
        local = Rotation.from_euler("xyz", degrees.reshape(-1, 3), degrees=True).as_matrix()
        turn = local.reshape(*degrees.shape, 3)
        joints = np.zeros(degrees.shape)
        for joint, parent in HUMAN36M.bones:
            joints[:, joint] = joints[:, parent] + turn[:, parent] @ self.offsets[joint]
            turn[:, joint] = turn[:, parent] @ turn[:, joint]
        joints[..., 2] += ANKLE_HEIGHT_M - RADAR_HEIGHT_M - joints[..., 2].min(1, keepdims=True)
        return joints


def as_array(angles: Angles) -> Array:
    return np.array([angles.get(name, (0, 0, 0)) for name in HUMAN36M.joints], float)


def placed(poses: Array, place: ArrayLike, turn_deg: float, radar_height_m: float) -> Array:
    """Poses (frames, joints, 3) from anywhere, moved into a radar's room.

    They are turned anticlockwise, the middle of their path comes to `place` (x, y), and their
    floor comes to `radar_height_m` below the radar.
    """
    path = poses[:, 0, :2]
    floor = np.median(poses[..., 2].min(1)) - ANKLE_HEIGHT_M
    centred = poses - np.append((path.min(0) + path.max(0)) / 2, floor)
    turn = Rotation.from_euler("z", turn_deg, degrees=True).as_matrix()
    return centred @ turn.T + np.append(place, -radar_height_m)
