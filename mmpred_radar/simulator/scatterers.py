"""A body as a radar meets it: small reflecting patches on the side of each part that faces it."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from mmpred_models.body.skeleton import HUMAN36M
from mmpred_radar.arrays import Array

JOINT = {name: number for number, name in enumerate(HUMAN36M.joints)}
NEPERS_PER_DB = 0.1151
SHADOW_DB, SHADOW_RADIUS_M = -18, 0.17
SHADOW_STARTS_M = 0.15
"""Behind a trunk's axis. Whatever is nearer than this is the trunk itself."""


class Scatterers(NamedTuple):
    position: Array
    """(frames, scatterers, 3)."""
    velocity: Array
    amplitude: Array
    """(frames, scatterers): of the echo from 1 m straight ahead, a trunk's patch being about 1."""


class Part(NamedTuple):
    kind: str
    start: str
    end: str
    along: tuple[float, float]
    """The stretch that it covers, from 0 at `start` to 1 at `end`."""
    radius_m: float
    scatterers: int


def _side(side: str) -> list[Part]:
    joints = ("hip", "knee", "ankle", "shoulder", "elbow", "wrist")
    hip, knee, ankle, shoulder, elbow, wrist = (f"{side}_{joint}" for joint in joints)
    return [
        Part("flank", hip, shoulder, (0, 1), 0.07, 5),
        Part("shoulder", "thorax", shoulder, (0.3, 1.1), 0.05, 2),
        Part("thigh", hip, knee, (0, 1), 0.07, 6),
        Part("shin", knee, ankle, (0, 1.15), 0.05, 6),
        Part("upper_arm", shoulder, elbow, (0, 1), 0.045, 5),
        Part("forearm", elbow, wrist, (0, 1), 0.035, 5),
        Part("hand", elbow, wrist, (1, 1.6), 0.02, 3),
    ]


PARTS = [
    Part("belly", "pelvis", "spine", (-0.2, 1), 0.1, 6),
    Part("chest", "spine", "thorax", (0, 1), 0.1, 6),
    Part("head", "neck", "head", (0, 1.5), 0.08, 4),
    *_side("left"),
    *_side("right"),
]
_COUNTS = [part.scatterers for part in PARTS]
PART_OF = np.arange(len(PARTS)).repeat(_COUNTS)
STARTS = np.repeat([JOINT[part.start] for part in PARTS], _COUNTS)
ENDS = np.repeat([JOINT[part.end] for part in PARTS], _COUNTS)
RADII_M = np.repeat([part.radius_m for part in PARTS], _COUNTS).astype(np.float32)
_EDGES = [np.linspace(*part.along, part.scatterers + 1, dtype=np.float32) for part in PARTS]
SLOT_STARTS = np.concatenate([edges[:-1] for edges in _EDGES])
SLOT_LENGTHS = np.concatenate([np.diff(edges) for edges in _EDGES])


def lengths(vectors: Array) -> Array:
    return np.sqrt(dot(vectors, vectors) + 1e-12)


def dot(first: Array, second: Array) -> Array:
    return np.einsum("...i,...i->...", first, second)


@dataclass(frozen=True)
class Reflection:
    """How bodies reflect. `python -m benchmarks.realism.fit` fitted these to MARS's training."""

    belly_db: float = 3.0
    chest_db: float = 0.0
    head_db: float = 3.3
    flank_db: float = 0.3
    shoulder_db: float = -2.7
    thigh_db: float = -0.8
    shin_db: float = -5.9
    upper_arm_db: float = 0.7
    forearm_db: float = -7.3
    hand_db: float = -3.2
    glint_width: float = 0.151
    """A part glints when it lies square to the line of sight, within this many radians."""
    matt_db: float = -5.8
    """What it returns at other angles."""
    part_fading_db: float = 5.1
    fading_s: float = 0.612
    patch_fading_db: float = 1.3
    scatter: float = 0.526
    """How far a patch strays from its part's nearest line, in radii."""
    tremor_m_s: float = 0.011
    flutter: float = 0.08
    """Flesh and clothes stray from the bone's velocity by this share of its speed."""

    def varied(self, rng: np.random.Generator, spread_db: float = 2.5) -> Self:
        """Of another person, in other clothes."""
        kinds = sorted({f"{part.kind}_db" for part in PARTS} | {"matt_db"})
        return replace(self, **{each: rng.normal(getattr(self, each), spread_db) for each in kinds})

    def fading_db(
        self, people: int, frames: int, period_s: float, rng: np.random.Generator
    ) -> Array:
        """(people, frames, parts): each part's echo waxes and wanes as its folds shift."""
        kept = math.exp(-period_s / max(self.fading_s, 1e-3))
        fading = rng.standard_normal((frames, people, len(PARTS)), np.float32)
        for frame in range(1, frames):
            fading[frame] = kept * fading[frame - 1] + math.sqrt(1 - kept**2) * fading[frame]
        return self.part_fading_db * fading.swapaxes(0, 1)

    def scatterers(
        self, poses: Array, velocities: Array, fading_db: Array, rng: np.random.Generator
    ) -> Scatterers:
        """Joints (people, frames, joints, 3), and their velocities -> everyone's scatterers."""
        shape = (*poses.shape[:2], len(PART_OF))

        def normal(*size: int) -> Array:
            return rng.standard_normal(size, np.float32)

        along = (SLOT_STARTS + SLOT_LENGTHS * rng.random(shape, np.float32))[..., None]
        bone = poses[:, :, ENDS] - poses[:, :, STARTS]
        centre = poses[:, :, STARTS] + along * bone
        sight = centre / lengths(centre)[..., None]
        position = centre + RADII_M[:, None] * (self.scatter * normal(*shape, 3) - sight)
        velocity = (1 - along) * velocities[:, :, STARTS] + along * velocities[:, :, ENDS]
        unsteady = self.tremor_m_s + self.flutter * lengths(velocity)
        velocity += (unsteady * normal(*shape))[..., None] * sight

        usual_db = np.array([getattr(self, f"{part.kind}_db") for part in PARTS], np.float32)
        level_db = (usual_db + fading_db)[..., PART_OF]
        level_db += self.patch_fading_db * normal(*shape) + SHADOW_DB * _shade(centre, poses)
        slant = dot(bone, sight) / lengths(bone)
        glint = np.exp(-0.5 * (slant / self.glint_width) ** 2) + 10 ** (self.matt_db / 20)
        amplitude = glint * np.exp(NEPERS_PER_DB * level_db)
        return Scatterers(np.hstack([*position]), np.hstack([*velocity]), np.hstack([*amplitude]))


def _shade(places: Array, poses: Array) -> Array:
    """How many bodies stand between the radar and each place, with soft edges."""
    distance = lengths(places)
    sight, shade = places / distance[..., None], np.zeros_like(distance)
    for person in poses:
        trunk = person[:, [JOINT["pelvis"], JOINT["spine"], JOINT["thorax"]]]
        depth = sight @ trunk.swapaxes(1, 2)
        miss_squared = dot(trunk, trunk)[:, None] - depth**2
        behind = distance[..., None] > depth + SHADOW_STARTS_M
        cover = np.where(behind, (1.5 - miss_squared / SHADOW_RADIUS_M**2).clip(0, 1), 0)
        shade += cover.sum(-1).clip(max=1)
    return shade
