"""One thing that is followed: whether it is a person, and whether they are still there.

A wall or the floor shows a moving person a second time, as a ghost. A ghost is weaker than its
source and does not last, so a track is judged by its points against those of its possible source.
"""

import math
from typing import Literal, NamedTuple

from mmpred_radar.arrays import Array
from mmpred_radar.tracking.motion import Motion

State = Literal["moving", "still", "lost"]

FIRST_POINTS, FIRST_S = 12, 0.3
"""A new person shows this many moving points, over at least this long."""
SHADOWED_S = 0.7
"""Or this long, if they could be a ghost."""
MIRRORED_S, MIRRORED_SHARE = 2.0, 0.5
"""Or this long, while they move as someone's mirror image with under this share of the points."""
GHOST_SHARE = 0.3
"""A ghost has less than this share of its source's points."""
LIKELY_SHARE = 0.2
CANDIDATE_PATIENCE_S, LONE_PATIENCE_S = 0.35, 1.5
"""With coarse Doppler, someone who squats or jumps gives a few moving points now and then."""
MOVING_POINTS = 1.5
"""In a frame. Points are shared among tracks, so counts are not whole."""
STRENGTH_MEMORY_S = 1.0
MOST_CREDIT = 3.0
SURE_S = 2.0
QUIET_S, LULL_S = 0.5, 1.2
"""Someone has stopped after the first or, while they go on giving still points, the second."""
STOPPED_M_S = 0.4
CROSSING_M_S, CROSSING_POINTS = 0.25, 0.5
"""Doppler misses movement across the line of sight, so still points that travel are moving too."""
HAUNT_M, HAUNT_MEMORY_S = 0.6, 2.0
"""Someone this near to where they have lately been is moving on the spot, not leaving."""
LOST_S = 1.5
LONGEST_STILL_S = 600.0
"""With no point at all. Someone who crept out unseen must not stay for ever."""
EDGE_M, EDGE_RAD = 0.4, math.radians(75)
ROUNDING_S = 1e-6


class Sighting(NamedTuple):
    """How many of a frame's points a track got."""

    moving: float = 0.0
    points: float = 0.0


class Track:
    def __init__(self, centre: Array, period_s: float) -> None:
        self.motion, self.period_s = Motion(centre), period_s
        self.id = 0
        """From 1, once it is taken for a person."""
        self.haunt = self.motion.place.copy()
        self.strength = 0.0
        """Its moving points in a recent frame."""
        self.moving_points = self.source_points = self.moved_s = 0.0
        """Over its whole life."""
        self.credit_s = 0.0
        """Its time in motion, counted by how much stronger it was than any source."""
        self.quiet_s = self.unseen_s = self.crowded_s = 0.0
        """Since it last moved, last gave any point, and last had its place to itself."""
        self.unmirrored_s = math.inf
        """Since it last moved as the mirror image of a person nearer the radar."""
        self.stopped = False

    @property
    def quiet(self) -> bool:
        return self.quiet_s + ROUNDING_S >= QUIET_S

    @property
    def state(self) -> State:
        in_a_lull = self.quiet_s + ROUNDING_S < LULL_S and self.unseen_s < QUIET_S / 2
        if in_a_lull or not self.quiet:
            return "moving"
        return "still" if self.stopped else "lost"

    @property
    def sure(self) -> bool:
        return self.credit_s >= SURE_S

    @property
    def travelling(self) -> bool:
        return not self.on_the_spot or self.motion.speed_m_s > STOPPED_M_S

    @property
    def on_the_spot(self) -> bool:
        return math.dist(self.motion.place, self.haunt) < HAUNT_M

    @property
    def in_view(self) -> bool:
        x, y = self.motion.place
        return bool(y > EDGE_M and abs(math.atan2(x, y)) < EDGE_RAD)

    @property
    def lone(self) -> bool:
        """Hardly anything else has moved in its time, so it is nobody's ghost."""
        return self.source_points <= self.moving_points / 2

    @property
    def likely(self) -> bool:
        """Not yet convincing, perhaps, but no mere stray."""
        return self.moving_points >= max(FIRST_POINTS, LIKELY_SHARE * self.source_points)

    @property
    def convincing(self) -> bool:
        if self.moving_points < max(FIRST_POINTS, GHOST_SHARE * self.source_points):
            return False
        needed_s = FIRST_S if self.lone else SHADOWED_S
        if self.unmirrored_s < QUIET_S and self.moving_points < MIRRORED_SHARE * self.source_points:
            needed_s = MIRRORED_S
        return self.in_view and self.moved_s + ROUNDING_S >= needed_s

    @property
    def gone(self) -> bool:
        if not self.id:
            return self.quiet_s > (LONE_PATIENCE_S if self.lone else CANDIDATE_PATIENCE_S)
        if not (self.stopped and self.in_view):
            return self.quiet_s > LOST_S
        # Most radars give nothing for a still person. A ghost is waited for briefly, a person long.
        patience_s = min(LONGEST_STILL_S, LOST_S * max(1.0, self.credit_s) ** 3)
        return (self.unseen_s if self.sure else self.quiet_s) > patience_s

    def note(self, seen: Sighting, source: float) -> None:
        """One frame, in which whoever it could be a ghost of had `source` moving points."""
        seconds, motion = self.period_s, self.motion
        self.strength += min(1.0, seconds / STRENGTH_MEMORY_S) * (seen.moving - self.strength)
        self.moving_points += seen.moving
        self.source_points += source
        self.unseen_s = 0.0 if seen.points >= 1 else self.unseen_s + seconds
        if not self.unseen_s:
            self.haunt += min(1.0, seconds / HAUNT_MEMORY_S) * (motion.place - self.haunt)
        if seen.moving >= MOVING_POINTS and (self.sure or seen.moving >= GHOST_SHARE * source):
            self.quiet_s, self.stopped = 0.0, False
            self.moved_s += seconds
            self.credit_s += seconds * seen.moving / max(source, seen.moving / MOST_CREDIT)
            return
        crossing = motion.across_m_s > CROSSING_M_S and seen.points - seen.moving >= CROSSING_POINTS
        if crossing and self.id and (self.sure or seen.points >= GHOST_SHARE * source):
            self.quiet_s, self.stopped = 0.0, False
            return
        self.quiet_s += seconds
        self.stopped = self.stopped or self.on_the_spot or motion.speed_m_s < STOPPED_M_S
        if self.stopped and self.unseen_s > seconds:
            motion.halt()

    def succeed(self, earlier: "Track") -> None:
        """The same person, found again a little way off."""
        self.id, self.credit_s = earlier.id, self.credit_s + earlier.credit_s
