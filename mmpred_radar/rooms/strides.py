"""A walker's facing and steps, inferred from their path. They are not measured.

A sparse cloud does not show which leg leads, so a model draws the mean of all steps: a body that
glides. Here it is turned the way it goes, and given a usual stride for its speed.
"""

from dataclasses import replace

import numpy as np

from mmpred_models.body.skeleton import HUMAN36M
from mmpred_models.forecast import Forecast
from mmpred_radar.arrays import Array
from mmpred_radar.motion.bodies import (
    ANKLE_HEIGHT_M,
    bones_of,
    facing_of,
    normalised,
    trunk_directions,
    turned_by,
)
from mmpred_radar.simulator.gait import stepping
from mmpred_radar.tracking.trails import steps_a_second

SMOOTHING_S = 0.2
"""A frame's velocity is read from this long before it to this long after."""
# What is inferred takes over from the model's pose between these.
SPEEDS_M_S = (0.15, 0.35)
TRUNK_COSINES = (0.6, 0.8)
LEG_STRAIGHTNESS = (0.65, 0.8)
"""The pelvis's height over the lower ankle, in legs. Nobody who sits or falls is made to walk."""
HANGING_COSINES = (0.2, 0.6)
"""Of a forearm. An arm that the model sees raised stays raised."""
LONGEST_STEP_LEGS = 1.0
THIGH_SHARE = 0.9
"""Of a step's length. The rest comes from bending the knee behind."""

CHAINS = np.array(HUMAN36M.chains)


def _joints(*names: str) -> np.ndarray:
    """(sides, names)."""
    sides = ("left", "right")
    return np.array([[HUMAN36M.joints.index(f"{side}_{name}") for name in names] for side in sides])


# Along a limb, each bone has the number of the joint that swings it.
LEGS, ARMS = _joints("hip", "knee"), _joints("shoulder", "elbow")
LIMBS, ANKLES = np.vstack([LEGS, ARMS]), _joints("ankle")[:, 0]


def _between(values: Array, ends: tuple[float, float]) -> Array:
    return ((values - ends[0]) / (ends[1] - ends[0])).clip(0, 1)


def _striding(poses: Array, velocities: np.ndarray, strides: Array) -> tuple[Array, Array]:
    """Poses (frames, joints, 3) -> the same in mid-stride, and how far each was made so."""
    bones, speeds = bones_of(poses), abs(velocities)
    lengths = np.linalg.norm(bones[:, LIMBS], axis=-1, keepdims=True).clip(min=1e-3)
    leg_m = lengths[:, :2].sum((1, 2, 3)) / 2
    share = (
        _between(speeds, SPEEDS_M_S)
        * _between(trunk_directions(poses)[:, 2], TRUNK_COSINES)
        * _between(-poses[:, ANKLES, 2].min(1) / leg_m, LEG_STRAIGHTNESS)
    )
    facing = -1j * np.exp(1j * facing_of(poses))
    turn = share * np.angle(velocities / facing)
    bones, facing = turned_by(bones, turn), facing * np.exp(1j * turn)

    step_legs = (speeds / steps_a_second(speeds) / leg_m).clip(max=LONGEST_STEP_LEGS)
    swing_deg = np.degrees(np.arcsin(THIGH_SHARE * step_legs / 2))
    pitches = np.radians(stepping(strides, swing_deg)[:, LIMBS, 0])
    forward, limbs = -np.sin(pitches.cumsum(2)), bones[:, LIMBS] / lengths
    ground = forward * facing[:, None, None]
    swung = np.stack([ground.real, ground.imag, -np.cos(pitches.cumsum(2))], -1)
    shares = np.repeat(share[:, None], len(LIMBS), 1)
    shares[:, 2:] *= _between(-limbs[:, 2:, 1, 2], HANGING_COSINES)
    bones[:, LIMBS] = lengths * normalised(limbs + shares[..., None, None] * (swung - limbs))
    return CHAINS @ bones, share


def in_stride(forecast: Forecast, strides: float, floor_m: float, period_s: float) -> Forecast:
    """One window's forecast, for someone who has taken that many strides by now."""
    samples, past = forecast.weights.shape[1], forecast.history.shape[1]

    def whole(history: Array, futures: Array) -> Array:
        return np.concatenate([history.repeat(samples, 0), futures[0]], 1)

    poses, pelvis = (
        whole(forecast.history, forecast.futures),
        whole(forecast.position, forecast.path),
    )
    places, frames = pelvis[..., :2] @ np.array([1, 1j]), np.arange(poses.shape[1])
    reach = max(1, round(SMOOTHING_S / period_s))
    before, after = (frames - reach).clip(min=0), (frames + reach).clip(max=frames[-1])
    velocities = (places[:, after] - places[:, before]) / ((after - before) * period_s)
    # All futures must start from one past.
    velocities[:, :past] = forecast.weights[0] @ velocities[:, :past]
    taken = (steps_a_second(abs(velocities)) * period_s / 2).cumsum(1)
    taken += strides - taken[:, past - 1 : past]

    made, share = _striding(poses.reshape(-1, *poses.shape[2:]), velocities.ravel(), taken.ravel())
    poses, share = made.reshape(poses.shape).astype(np.float32), share.reshape(places.shape)
    standing_m = floor_m + ANKLE_HEIGHT_M - poses[..., ANKLES, 2].min(2)
    pelvis[..., 2] += share * (standing_m - pelvis[..., 2])
    walking = replace(
        forecast,
        history=poses[:1, :past],
        futures=poses[None, :, past:],
        position=pelvis[:1, :past],
        path=pelvis[None, :, past:],
    )
    # The true step may be the other one, so each region still holds all of the model's own.
    moved_m = np.linalg.norm(walking.mean - forecast.mean, axis=-1)
    return replace(walking, radius=forecast.radius + moved_m)
