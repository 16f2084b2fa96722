"""Made-up motion: someone who stands on one spot, and moves between postures or repeats one."""

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation
from scipy.special import softmax

from mmpred_models.body.skeleton import HUMAN36M
from mmpred_radar.arrays import Array
from mmpred_radar.motion.bodies import on_floor
from mmpred_radar.motion.clips import Clip
from mmpred_radar.simulator.body import ANKLES, Body

# Limits in degrees, inside what healthy joints reach. Each row is one angle's least and most.
TRUNK = np.array([(-10, 40), (-20, 20), (-35, 35)])
"""Bent forwards, bent sideways, twisted."""
ARM = np.array([(8, 170), (-20, 110), (-40, 80), (0, 140)])
"""Raised; in which direction, from sideways (0) to forwards (90); turned outwards; the elbow."""
LEG = np.array([(-20, 100), (0, 40), (0, 120)])
"""Raised forwards, raised sideways, the knee."""
RESTING_ARM, STANDING_LEG, SQUATTING_LEG = (10, 20, 0, 12), (0, 3, 2), (85, 12, 110)
SQUATTING_LEAN_DEG = 30
RESTING_CHANCE = 0.35
BETWEEN_POSTURES_S = (0.8, 2.0)
REPETITION_S, HOPPING_S, HOP_M = (1.5, 5.0), (0.85, 1.4), (0.04, 0.15)
LEGS_AT_WORK = {
    "stand": (STANDING_LEG, STANDING_LEG),
    "straddle": ((0, 20, 8), (0, 20, 8)),
    "squat": (SQUATTING_LEG, SQUATTING_LEG),
    "lunge": ((70, 5, 80), (-20, 5, 55)),
    "side_lunge": ((55, 28, 80), (10, 35, 2)),
    "side_kick": ((0, 42, 5), STANDING_LEG),
    "knee_lift": ((75, 8, 80), STANDING_LEG),
}
"""Each leg's angles at the far end of an exercise."""
FEET_APART = {
    "squat": ((0, 14, 2), (0, 14, 2)),
    "lunge": ((28, 6, 12), (-22, 6, 8)),
    "side_lunge": ((0, 22, 3), (0, 22, 3)),
}
"""And at its near end, for those who do not step out and back each time."""
HELD_ARMS = (
    RESTING_ARM,
    (88, 0, 0, 5),  # Out to the sides.
    (85, 85, 0, 8),  # Forwards.
    (35, 60, -30, 120),  # Hands before the chest.
    (40, -15, -40, 95),  # On the hips.
    (70, 15, 60, 125),  # At the shoulders.
)
HELD_SPREAD_DEG = (10, 12, 12, 10)
MIRROR = np.array([1, -1, -1])
"""Takes a left joint's rotation vector to the right one's."""


def _posture(rng: np.random.Generator) -> Array:
    """The trunk's angles, each arm's, and each leg's."""
    trunk = rng.uniform(*TRUNK.T) * rng.random() ** 2
    arms = [RESTING_ARM if rng.random() < RESTING_CHANCE else rng.uniform(*ARM.T) for _ in "lr"]
    if rng.random() < 0.3:
        arms[1] = arms[0]
    legs, kind = np.array([STANDING_LEG] * 2, float), rng.choice(["stand", "squat", "lift"])
    if kind == "squat":
        depth = rng.random()
        legs += depth * (np.array(SQUATTING_LEG) - legs)
        trunk[0] = depth * SQUATTING_LEAN_DEG
    elif kind == "lift":
        legs[rng.integers(2)] = rng.uniform(*LEG.T)
    return np.concatenate([trunk, *arms, *legs])


def _joint_rotations(angles: Array) -> dict[str, Rotation]:
    """A body faces -y, with its left at +x."""

    def turn(axes: str, *degrees: Array) -> Rotation:
        return Rotation.from_euler(axes, np.column_stack(degrees), degrees=True)

    trunk, arms, legs = np.split(angles.T, [len(TRUNK), len(TRUNK) + 2 * len(ARM)])
    rotations = {"spine": turn("xyz", *trunk)}
    for side, arm, leg in zip(("left", "right"), np.split(arms, 2), np.split(legs, 2), strict=True):
        raised, direction, outwards, elbow = arm
        forwards, sideways, knee = leg
        as_left = {
            "shoulder": turn("ZYZ", -direction, -raised, direction + outwards),
            "elbow": turn("x", -elbow),
            "hip": turn("yx", -sideways, -forwards),
            "knee": turn("x", knee),
        }
        flip = MIRROR if side == "right" else 1
        for joint, rotation in as_left.items():
            rotations[f"{side}_{joint}"] = Rotation.from_rotvec(flip * rotation.as_rotvec())
    return rotations


def _without_sliding(poses: Array) -> Array:
    """The pelvis moves so that the lower foot, which bears the weight, stays where it is."""
    ankles = poses[:, ANKLES]
    weight = softmax(-ankles[1:, :, 2:] / 0.02, axis=1)
    slide = (weight * np.diff(ankles, axis=0)).sum(1) * (1, 1, 0)
    return np.asarray(poses - np.vstack([np.zeros(3), slide.cumsum(0)])[:, None])


def _performed(angles: Array, rng: np.random.Generator) -> Array:
    degrees = np.zeros((len(angles), len(HUMAN36M.joints), 3))
    for joint, rotation in _joint_rotations(angles).items():
        degrees[:, HUMAN36M.joints.index(joint)] = rotation.as_euler("xyz", degrees=True)
    return on_floor(_without_sliding(Body.random(rng).pose(degrees)))


def generated(seconds: float, period_s: float, rng: np.random.Generator) -> Clip:
    count = 2 + int(seconds / BETWEEN_POSTURES_S[0])
    key_times = np.cumsum([0, *rng.uniform(*BETWEEN_POSTURES_S, count - 1)])
    # This curve never overshoots a posture, so it stays within the limits.
    curve = PchipInterpolator(key_times, [_posture(rng) for _ in range(count)])
    return Clip(_performed(curve(np.arange(0, seconds, period_s)), rng), period_s)


def _exercise(legs: str, rng: np.random.Generator) -> tuple[Array, Array]:
    """Its postures at rest and at work. The arms are swung, held somewhere, or left hanging."""
    raised = rng.uniform((80, -5, -10, 0), (170, 100 if legs != "straddle" else 30, 60, 40))
    held = rng.normal(HELD_ARMS[rng.integers(len(HELD_ARMS))], HELD_SPREAD_DEG).clip(-40, 140)
    swung = legs in ("stand", "straddle") or rng.random() < 0.2
    resting = rng.normal(RESTING_ARM, 3) if swung else held
    working = [raised if swung else resting] * 2
    if legs != "straddle" and rng.random() < 0.3:
        working[1] = resting
    bent = legs in ("squat", "side_lunge")
    trunk = rng.normal((bent * rng.uniform(0.2, 1.4) * SQUATTING_LEAN_DEG, 0, 0), 3)
    stance = np.tile(np.add(STANDING_LEG, (0, rng.uniform(0, 6), 0)), (2, 1))
    at_work = stance + np.array(LEGS_AT_WORK[legs]) - STANDING_LEG
    if legs in FEET_APART and rng.random() < 0.5:
        stance = rng.uniform(0.7, 1.1) * np.array(FEET_APART[legs])
        at_work[:, 1] = np.maximum(at_work[:, 1], 1.5 * stance[:, 1])
    at_work = stance + rng.uniform(0.6, 1.1) * (at_work - stance)
    return (
        np.concatenate([np.zeros(3), resting, resting, *stance]),
        np.concatenate([trunk, *working, *at_work]),
    )


def exercised(seconds: float, period_s: float, rng: np.random.Generator) -> Clip:
    """To one posture and back, again and again. Some are done with a hop."""
    legs = str(rng.choice([*LEGS_AT_WORK, *FEET_APART, "straddle"]))
    rest, work = _exercise(legs, rng)
    hops = legs == "straddle" or (legs == "stand" and rng.random() < 0.3)
    repetition_s = rng.uniform(*HOPPING_S if hops else REPETITION_S)
    if hops and legs == "stand":
        work = rest + 0.3 * (_exercise("squat", rng)[1] - rest)
    progress = rng.random() + np.arange(0, seconds, period_s) / repetition_s
    extent = np.sin(np.pi * progress) ** 2
    if not hops:  # Some pause at either end.
        extent = (0.5 + (extent - 0.5) * rng.uniform(1, 1.3)).clip(0, 1)
    poses = _performed(rest + extent[:, None] * (work - rest), rng)
    airborne = 4 * extent * (1 - extent) if legs == "straddle" else (1 - 2 * extent).clip(min=0)
    poses[..., 2] += hops * rng.uniform(*HOP_M) * airborne[:, None]
    return Clip(poses, period_s)
