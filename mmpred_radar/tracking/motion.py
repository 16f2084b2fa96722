"""A Kalman filter of one body's place and velocity on the floor."""

import math

import numpy as np

from mmpred_radar.arrays import Array

ACCELERATION_M_S2 = 2.0
FIRST_SPEED_M_S = 0.8
DEPTH_M = 0.18
WIDTH_M = 0.22
BLUR_RAD = 0.04
"""A radar's angles are coarse, so a body looks wider further off."""
TALLNESS_M = 0.7
LIMB_SPEED_M_S = 0.35
WANDER_M = 0.08
"""A cloud's centre wanders this far as limbs show and vanish, however many points it has."""
WANDER_M_S = 0.25
HEIGHT_RATE = 0.1
MIRRORED_M_S, MIRROR_MISFIT = 0.4, 0.5
"""A mirror image is known by a speed above the first, matched to within the second's share."""


class Motion:
    def __init__(self, centre: Array) -> None:
        """`centre` is a cloud's mean x, y, z and Doppler."""
        self.state = np.array([centre[0], centre[1], 0.0, 0.0])
        """x, y, and the speed along each."""
        self.covariance = np.diag([0.3, 0.3, FIRST_SPEED_M_S, FIRST_SPEED_M_S]) ** 2
        self.height_m = float(centre[2])

    @property
    def place(self) -> Array:
        return self.state[:2]

    @property
    def velocity(self) -> Array:
        return self.state[2:]

    @property
    def range_m(self) -> float:
        return max(0.1, math.hypot(self.state[0], self.state[1], self.height_m))

    @property
    def speed_m_s(self) -> float:
        return math.hypot(self.state[2], self.state[3])

    @property
    def across_m_s(self) -> float:
        """The speed across the line of sight."""
        x, y, along_x, along_y = self.state
        return float(abs(x * along_y - y * along_x)) / max(0.1, math.hypot(x, y))

    def mirrors(self, source: "Motion") -> bool:
        """Whether it moves as that one's image would, in a wall halfway between them."""
        if source.speed_m_s < MIRRORED_M_S or source.range_m >= self.range_m:
            return False
        normal = (self.place - source.place) / max(0.1, math.dist(self.place, source.place))
        image = source.velocity - 2 * (source.velocity @ normal) * normal
        return math.dist(self.velocity, image) < MIRROR_MISFIT * source.speed_m_s

    def place_before(self, seconds: float) -> Array:
        return self.place - seconds * self.velocity

    def advance(self, seconds: float) -> None:
        step = np.eye(4) + seconds * np.eye(4, k=2)
        push = ACCELERATION_M_S2 * (seconds**2 / 2 * np.eye(4, 2) + seconds * np.eye(4, 2, -2))
        self.state = step @ self.state
        self.covariance = step @ self.covariance @ step.T + push @ push.T

    def halt(self) -> None:
        self.state[2:] = 0
        self.covariance = np.diag([0.1, 0.1, 0.3, 0.3]) ** 2

    def _sight(self) -> tuple[Array, Array]:
        """How the radar sees it: along the line of sight, across it, and by Doppler.

        Returns the matrix from the state to those three, and the spread of points in each.
        """
        x, y, range_m = self.state[0], self.state[1], self.range_m
        floor = max(0.1, math.hypot(x, y))
        rows = [
            [x / floor, y / floor, 0, 0],
            [y / floor, -x / floor, 0, 0],
            [0, 0, x / range_m, y / range_m],
        ]
        width_m = math.hypot(WIDTH_M, BLUR_RAD * floor)
        return np.array(rows), np.array([DEPTH_M, width_m, LIMB_SPEED_M_S])

    def _offsets(self, points: Array, sight: Array) -> Array:
        offsets = np.empty((*points.shape[:-1], 3))
        offsets[..., :2] = points[..., :2] @ sight[:2, :2].T
        offsets[..., 2] = points[..., 3]
        return offsets - sight @ self.state

    def misfits(self, points: Array) -> tuple[Array, Array]:
        """For each point, its squared distance in standard deviations: by place, and by Doppler."""
        sight, spread = self._sight()
        variance = spread**2 + (sight @ self.covariance * sight).sum(1)
        squares = self._offsets(points, sight) ** 2 / variance
        above = ((points[:, 2] - self.height_m) / TALLNESS_M) ** 2
        return squares[:, 0] + squares[:, 1] + above, squares[:, 2]

    def correct(self, centre: Array, points: float, has_doppler: bool) -> None:
        """By the mean x, y, z and Doppler of that many points."""
        sight, spread = self._sight()
        noise = spread**2 / points + np.square([WANDER_M, WANDER_M, WANDER_M_S])
        offsets, used = self._offsets(centre, sight), slice(None if has_doppler else 2)
        shared = sight[used] @ self.covariance
        gain = np.linalg.solve(shared @ sight[used].T + np.diag(noise[used]), shared).T
        self.state = self.state + gain @ offsets[used]
        self.covariance = self.covariance - gain @ shared
        self.height_m += HEIGHT_RATE * min(1.0, points / 5) * (float(centre[2]) - self.height_m)
