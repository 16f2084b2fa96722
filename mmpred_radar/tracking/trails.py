"""Where one track has lately been, and the path that this alone suggests.

Places and velocities on the floor are complex numbers, x + iy. Divided by a heading, one's real
part lies along the way, and its imaginary part to the left.
"""

from collections import deque

import numpy as np
from numpy.typing import ArrayLike

from mmpred_radar.arrays import Array, ComplexArray

LATELY_S, TRAIL_S = 1.0, 3.0
FEWEST_STEPS = 3
SET_OFF_M, STILL_WALKING_M = 0.9, 0.5
"""Within a trail. No lunge moves a cloud as far as the first."""
# These were chosen on real walkers, and on made-up ones who never repeat a route.
PACE_KEPT = 0.92
PACE_RECALLED = 0.18
"""Someone who has just turned or set off is still gaining speed, by this share of the change."""
BEND_LATELY, BEND_EARLIER = 0.4, -0.4
"""The last second's swerve is mostly sway, and comes back. A longer bend goes on."""
SWAY_M_S = 0.2
STEP_M_PER_RATE = 0.39
"""Adults lengthen their steps as they quicken them: by about this much for each step a second."""
SLOWEST_STEPS = 1.4


def steps_a_second(speed_m_s: ArrayLike) -> Array:
    return np.maximum(SLOWEST_STEPS, np.sqrt(np.divide(speed_m_s, STEP_M_PER_RATE)))


def heading(velocity: complex) -> complex:
    return velocity / abs(velocity) if velocity else 1j


class Trail:
    def __init__(self, period_s: float, fewest_frames: int) -> None:
        self.period_s = period_s
        kept = max(round(TRAIL_S / period_s) + 1, fewest_frames)
        self.places: deque[complex] = deque(maxlen=kept)
        self.velocities: deque[complex] = deque(maxlen=kept)
        self.strides = 0.0
        """How many a usual walker would have taken along it. A stride is two steps."""
        self.walking = False
        """Whether they have lately come from somewhere else, as opposed to moving on the spot."""

    def extend(self, state: Array) -> None:
        """By a track's x, y, and speed along each."""
        x, y, along_x, along_y = state.tolist()
        self.places.append(complex(x, y))
        self.velocities.append(complex(along_x, along_y))
        self.strides += float(steps_a_second(abs(self.velocities[-1]))) * self.period_s / 2
        far_m = STILL_WALKING_M if self.walking else SET_OFF_M
        self.walking = any(abs(self.places[-1] - place) > far_m for place in self.places)

    def mean_velocity(self, seconds: float) -> complex:
        steps = min(round(seconds / self.period_s), len(self.places) - 1)
        if steps < FEWEST_STEPS:
            return self.velocities[-1]
        return (self.places[-1] - self.places[-1 - steps]) / (steps * self.period_s)

    def onward(self, ahead_s: Array) -> ComplexArray:
        """How far they will have gone from here, by each of those times."""
        velocity = self.velocities[-1]
        speed, way = abs(velocity), heading(velocity)
        lately, earlier = self.mean_velocity(LATELY_S) / way, self.mean_velocity(TRAIL_S) / way
        gain = (PACE_KEPT - 1) * speed + PACE_RECALLED * (speed - earlier.real)
        bend = BEND_LATELY * lately.imag + BEND_EARLIER * earlier.imag
        velocities = speed + complex(gain, bend) * ahead_s.clip(max=1)
        return way * speed**2 / (speed**2 + SWAY_M_S**2) * velocities * ahead_s
