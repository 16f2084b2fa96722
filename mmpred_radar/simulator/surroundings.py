"""The room, and the ways by which echoes come back through it."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from mmpred_radar.arrays import Array
from mmpred_radar.simulator.scatterers import NEPERS_PER_DB, Scatterers, dot, lengths

GHOST_EVERY = 2
"""One scatterer in this many also echoes by way of a wall."""
WALL_AXES = np.array([0, 0, 1, 2, 2])
"""Left, right, back, floor and ceiling."""
FURNITURE_PATCHES = 6
FURNITURE_SIZE_M = 0.2


class Echoes(NamedTuple):
    range_m: Array
    """(frames, echoes): half the path's length."""
    speed_m_s: Array
    amplitude: Array
    outward: Array
    """(frames, echoes, 3): the direction in which it left the radar."""
    homeward: Array
    """The direction from which it came back."""


def _echoes(outward: Scatterers, homeward: Scatterers) -> Echoes:
    """Scatterers as the transmitter and the receiver see them: directly, or mirrored in a wall."""
    out_m, home_m = lengths(outward.position), lengths(homeward.position)
    out, home = outward.position / out_m[..., None], homeward.position / home_m[..., None]
    speed = (dot(out, outward.velocity) + dot(home, homeward.velocity)) / 2
    amplitude = np.sqrt(outward.amplitude * homeward.amplitude) / (out_m * home_m).clip(min=0.1)
    return Echoes((out_m + home_m) / 2, speed, amplitude, out, home)


@dataclass(frozen=True)
class Surroundings:
    """In metres from the radar, levelled."""

    left_m: float = -2.6
    right_m: float = 2.6
    back_m: float = 6.0
    height_m: float = 2.7
    """From the floor to the ceiling."""
    side_walls_db: float = -2.4
    """What a bounce leaves of an echo, in MARS's room. Each way through the room gets only one
    scatterer in thirty, so a perfect mirror would be +15 dB."""
    back_wall_db: float = 0.3
    floor_db: float = -6.0
    ceiling_db: float = -5.7
    furniture: tuple[tuple[float, float, float], ...] = ((-1.9, 3.1, -0.3), (1.8, 4.4, 0.0))
    furniture_db: float = 0.0

    def varied(self, poses: Array, floor_m: float, rng: np.random.Generator) -> Self:
        """Another room that holds these poses (..., 3), with its floor at z = `floor_m`."""
        low, high = poses.reshape(-1, 3).min(0), poses.reshape(-1, 3).max(0)
        left, right = min(low[0], 0) - rng.uniform(0.5, 3), max(high[0], 0) + rng.uniform(0.5, 3)
        back = high[1] + rng.uniform(0.5, 3)
        corners = (left, 0.8, floor_m + 0.3), (right, back, floor_m + 1.4)
        furniture = rng.uniform(*corners, (rng.integers(7), 3)).tolist()
        bounces = self.side_walls_db, self.back_wall_db, self.floor_db, self.ceiling_db
        side_db, back_db, floor_db, ceiling_db = (bounces + rng.uniform(-6, 10, 4)).tolist()
        return type(self)(
            left_m=float(left),
            right_m=float(right),
            back_m=float(back),
            height_m=max(rng.uniform(2.4, 3.2), 0.2 - floor_m),
            side_walls_db=side_db,
            back_wall_db=back_db,
            floor_db=floor_db,
            ceiling_db=ceiling_db,
            furniture=tuple(map(tuple, furniture)),
            furniture_db=rng.normal(0, 5),
        )

    def echoes(self, people: Scatterers, floor_m: float, rng: np.random.Generator) -> Echoes:
        """The people's direct echoes, and ghosts that bounce on the way out, back, or both."""
        chosen = Scatterers(*(each[:, ::GHOST_EVERY] for each in people))
        places = [self.left_m, self.right_m, self.back_m, floor_m, floor_m + self.height_m]
        losses = [*[self.side_walls_db] * 2, self.back_wall_db, self.floor_db, self.ceiling_db]
        wall = rng.integers(len(places), size=chosen.amplitude.shape)
        across = np.eye(3, dtype=np.float32)[WALL_AXES[wall]]
        beyond = np.array(places, np.float32)[wall][..., None] - chosen.position
        mirrored = Scatterers(
            chosen.position + 2 * across * beyond,
            chosen.velocity * (1 - 2 * across),
            chosen.amplitude * np.exp(2 * NEPERS_PER_DB * np.array(losses, np.float32))[wall],
        )
        way = rng.integers(3, size=wall.shape)
        ghosts = _echoes(_either(way != 0, mirrored, chosen), _either(way != 1, mirrored, chosen))
        return Echoes(*map(np.hstack, zip(_echoes(people, people), ghosts, strict=True)))

    def still_echoes(self, rng: np.random.Generator) -> Echoes:
        """One frame: of the furniture, and of the back wall where it faces the radar."""
        centres = np.array([*self.furniture, (0, self.back_m, 0)]).repeat(FURNITURE_PATCHES, 0)
        position = rng.normal(centres, FURNITURE_SIZE_M)[None].astype(np.float32)
        level_db = rng.normal(self.furniture_db, 5, position.shape[:2]).astype(np.float32)
        still = Scatterers(position, np.zeros_like(position), np.exp(NEPERS_PER_DB * level_db))
        return _echoes(still, still)


def _either(which: np.ndarray, first: Scatterers, second: Scatterers) -> Scatterers:
    return Scatterers(
        np.where(which[..., None], first.position, second.position),
        np.where(which[..., None], first.velocity, second.velocity),
        np.where(which, first.amplitude, second.amplitude),
    )
