"""Motion capture, performed in front of a simulated radar."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mmpred_models.clouds.windowing import Retimer
from mmpred_radar.arrays import Array, runs
from mmpred_radar.motion.bodies import facing_of
from mmpred_radar.motion.clips import Clip, resampled
from mmpred_radar.simulator.body import RADAR_HEIGHT_M, placed
from mmpred_radar.simulator.radar import Radar
from mmpred_radar.simulator.surroundings import Surroundings

SCENE_S = 20.0
"""A longer clip is cut, and each part gets its own place, room and radar."""
PLACES_TRIED = 10
FACING_SPREAD_DEG = 15.0
Stretch = tuple[int, list[Array], Array]
"""The number of its first frame, its clouds, and its poses."""


@dataclass(frozen=True)
class Area:
    """Where people are put, and how."""

    nearest_m: float = 1.2
    farthest_m: float = 5.0
    widest_deg: float = 45.0
    margin_m: float = 0.0
    """How far beyond those ranges someone is still in view."""
    facing_chance: float = 0.0
    """Of their facing the radar, roughly, and not any way at all."""

    def in_view(self, poses: Array) -> NDArray[np.bool_]:
        x, y, _ = poses[:, 0].T
        distance = np.hypot(x, y)
        aside_m = distance * (np.abs(np.arctan2(x, y)) - np.radians(self.widest_deg))
        beyond_m = np.maximum(self.nearest_m - distance, distance - self.farthest_m)
        return np.asarray(np.maximum(aside_m, beyond_m) <= self.margin_m)

    def somewhere(self, poses: Array, radar: Radar, rng: np.random.Generator) -> Array:
        """Of some random places and turns, the first that keeps the person longest in view."""
        facing = self.facing_chance and rng.random() < self.facing_chance
        usual_deg = np.degrees(np.angle(np.exp(1j * facing_of(poses)).mean()))

        def anywhere() -> Array:
            range_m = rng.uniform(self.nearest_m, self.farthest_m)
            bearing_deg = rng.uniform(-self.widest_deg, self.widest_deg)
            place = range_m * np.sin(np.radians(bearing_deg + np.array([0, 90])))
            to_radar_deg = -bearing_deg - usual_deg
            turn = rng.normal(to_radar_deg, FACING_SPREAD_DEG) if facing else rng.uniform(0, 360)
            return placed(poses, place, turn, radar.height_m)

        tried = (anywhere() for _ in range(PLACES_TRIED))
        return max(tried, key=lambda each: self.in_view(each).sum())


def observed(
    clip: Clip,
    period_s: float,
    radar: Radar,
    room: Surroundings,
    area: Area,
    rng: np.random.Generator,
) -> Iterator[Stretch]:
    """Each stretch in view, with frames `period_s` apart, in a room somewhat like `room`.

    They are as a level radar at the usual height would have them, like any capture in training.
    """
    radar_period_s = min(radar.period_s, period_s)
    poses = area.somewhere(resampled(clip, radar_period_s).poses, radar, rng)
    clouds = radar.observe(poses, radar_period_s, rng, room.varied(poses, -radar.height_m, rng))
    retimer, rise = Retimer(radar_period_s, period_s), radar.height_m - RADAR_HEIGHT_M
    # The first pose only gives the second its speed.
    ticks = [tick for i in range(1, len(clouds)) for tick in retimer.push(clouds[i], i)]
    poses = poses[[tick.frame for tick in ticks]] + (0, 0, rise)
    seen = area.in_view(poses)
    for part in (part for part in runs(seen) if seen[part.start]):
        raised = [tick.points + np.array([0, 0, rise, 0, 0]) for tick in ticks[part]]
        yield 1 + part.start, raised, poses[part]


def staged(
    clip: Clip, period_s: float, varied: bool, rng: np.random.Generator
) -> Iterator[Stretch]:
    scenes = int(np.ceil(len(clip.poses) * clip.period_s / SCENE_S))
    for frames in np.array_split(np.arange(len(clip.poses)), scenes):
        radar, scene = (
            Radar().varied(rng) if varied else Radar(),
            Clip(clip.poses[frames], clip.period_s),
        )
        start = round(frames[0] * clip.period_s / period_s)
        for first, clouds, poses in observed(scene, period_s, radar, Surroundings(), Area(), rng):
            yield start + first, clouds, poses
