"""Recorded strides, walked along made-up routes.

A capture studio is a few steps long, so its clips seldom start, stop or turn back.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from mmpred_models.body.skeleton import HUMAN36M
from mmpred_radar.arrays import Array
from mmpred_radar.motion.bodies import ANKLE_HEIGHT_M, facing_of, turned_by
from mmpred_radar.motion.clips import Clip
from mmpred_radar.simulator.body import ANKLES

PHASES = 24
STRIDE_S, SPEED_M_S, STEP_M = (0.85, 1.7), (0.6, 1.9), 0.3
"""What counts as walking. A stride is two steps."""
MOST_VEER_RAD, MOST_MISMATCH_M, UPRIGHT_M = 0.3, 0.05, 0.35
ROUTE_SPEED_M_S = (0.4, 1.6)
STRAIGHT_S, PAUSE_S, PAUSE_CHANCE = (0.5, 3.5), (0.5, 1.5), 0.15
TURN_BACK_CHANCE, TURN_RAD_S, EASING_S = 0.45, (0.7, 3.0), 0.25
THORAX = HUMAN36M.joints.index("thorax")


class Stride(NamedTuple):
    poses: Array
    """(PHASES + 1, joints, 3), on the spot and facing -y. The last is the first again."""
    seconds: float
    speed_m_s: float


def strides_in(clip: Clip) -> Iterator[Stride]:
    """The straight, even and forward ones, each from one left step to the next."""
    angles = np.unwrap(facing_of(clip.poses))
    ground = clip.poses[:, :1] * (1, 1, 0)
    ahead = -turned_by(clip.poses - ground, -angles)[:, ANKLES, 1]
    for start, stop in pairwise(
        find_peaks(ahead[:, 0] - ahead[:, 1], STEP_M, prominence=STEP_M)[0]
    ):
        frames, seconds = slice(start, stop + 1), (stop - start) * clip.period_s
        share = np.linspace(0, 1, stop - start + 1)[:, None, None]
        travel, angle = ground[stop] - ground[start], np.full(len(share), angles[frames].mean())
        poses = turned_by(clip.poses[frames] - ground[start] - share * travel, -angle)
        speed = -turned_by(travel[None], -angle[:1])[0, 0, 1] / seconds
        mismatch = poses[-1] - poses[0]
        if (
            STRIDE_S[0] <= seconds <= STRIDE_S[1]
            and SPEED_M_S[0] <= speed <= SPEED_M_S[1]
            and abs(angles[stop] - angles[start]) < MOST_VEER_RAD
            and np.linalg.norm(mismatch, axis=1).mean() < MOST_MISMATCH_M
            and (poses[:, THORAX, 2] - poses[:, 0, 2]).min() > UPRIGHT_M
        ):
            closed = make_interp_spline(share.ravel(), poses - share * mismatch, k=1)
            yield Stride(closed(np.linspace(0, 1, PHASES + 1)), seconds, float(speed))


def _route(frames: int, period_s: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """Each frame's speed and rate of turn. The sharper a turn, the slower it is walked."""
    cruising, legs = rng.uniform(*ROUTE_SPEED_M_S), list[tuple[float, float, float]]()
    while sum(seconds for seconds, *_ in legs) < 2 * frames * period_s:
        legs.append((rng.uniform(*STRAIGHT_S), cruising * rng.normal(1, 0.08), rng.normal(0, 0.1)))
        if rng.random() < PAUSE_CHANCE:
            legs.append((rng.uniform(*PAUSE_S), 0, 0))
        angle = np.pi if rng.random() < TURN_BACK_CHANCE else rng.uniform(0.3, np.pi)
        rate = rng.uniform(*TURN_RAD_S)
        speed = cruising * min(1, rng.uniform(0.4, 1.1) / rate**1.3)
        legs.append((angle / rate, speed, rate * rng.choice([-1, 1])))
    seconds, *values = np.array(legs).T
    each_frame = np.repeat(values, np.ceil(seconds / period_s).astype(int), 1)
    start = rng.integers(frames)
    speeds, rates = gaussian_filter1d(each_frame, EASING_S / period_s)[:, start : start + frames]
    return speeds, rates


def walked(stride: Stride, seconds: float, period_s: float, rng: np.random.Generator) -> Clip:
    """A change of speed is shared evenly between the strides' length and their rate."""
    speeds, rates = _route(round(seconds / period_s), period_s, rng)
    effort = np.sqrt(speeds / stride.speed_m_s)
    # Turning on the spot takes small steps too.
    swing = np.maximum(effort, 0.3 * np.tanh(np.abs(rates)))
    phases = rng.random() + np.cumsum(effort.clip(min=0.7)) * period_s / stride.seconds
    swing = swing * effort.clip(0.35, 0.7) / 0.7
    cycle = make_interp_spline(np.linspace(0, 1, PHASES + 1), stride.poses, k=1)(phases % 1)
    middle = stride.poses.mean(0)
    poses = middle + swing[:, None, None] * (cycle - middle)
    poses[..., 2] += ANKLE_HEIGHT_M - poses[:, ANKLES, 2].min(1, keepdims=True)
    headings = np.cumsum(rates) * period_s
    ways = np.column_stack([np.sin(headings), -np.cos(headings), np.zeros(len(headings))])
    path = np.cumsum(ways * speeds[:, None], 0) * period_s
    return Clip(turned_by(poses, headings) + path[:, None], period_s)
