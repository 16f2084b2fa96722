"""Who is in view, and which points are whose.

People share each frame's points by place and Doppler, which keeps two who cross apart. Clumps of
the points that are left are matched to candidates, and a candidate that lasts becomes a person.
"""

import math
from itertools import combinations, count

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from mmpred_models.clouds.points import is_moving
from mmpred_radar.arrays import Array
from mmpred_radar.tracking.clusters import REACH_M, Clump, clumps
from mmpred_radar.tracking.furniture import Furniture
from mmpred_radar.tracking.track import LOST_S, Sighting, Track

MOST_PEOPLE = 10
BODY_HEIGHTS_M = (-0.5, 2.8)
"""Above the floor, with room for a radar's errors in elevation."""
ANY_HEIGHTS_M = (-3.0, 2.0)
"""From a radar whose own height is unknown."""
SLOW_M_S = 0.2
"""Furniture leaks into the Doppler bins next to zero."""
STILL_WEIGHT = 0.3
BODY_M = 0.5
LEAST_STRENGTH, STRAY_STRENGTH = 2.0, 0.1
"""A still person's claim on a point at their centre, and nobody's claim on any point."""
DOPPLER_TAIL = 4.0
"""Limbs move faster than a Gaussian allows."""
CLAIMED_SHARE = 0.3
CANDIDATE_GATE_M = 0.6
RETURN_M = 1.5
"""A new track this near to someone still, lost, or merged with another, is that person."""
SAME_RANGE_M, NEIGHBOUR_M = 0.3, 1.4
FARTHER_SOURCE = 0.6
"""A ghost lies beyond its source, but a point with a false angle can lie nearer."""
CROWDED_S = {False: 0.3, True: 3.0}
"""How long two tracks may share one place, by whether the weaker is surely a person."""


def _places(tracks: list[Track]) -> Array:
    return np.array([track.motion.place for track in tracks]).reshape(-1, 2)


def _apart(one: Track, other: Track) -> float:
    return math.dist(one.motion.place, other.motion.place)


def _source_points(track: Track, seen: dict[Track, Sighting]) -> float:
    """The moving points of whichever other track this one could best be a ghost of."""
    most, reach_m = 0.0, track.motion.range_m + SAME_RANGE_M
    for other, sighting in seen.items():
        points = max(sighting.moving, other.strength)
        if other is not track and points > most:
            likely = other.motion.range_m < reach_m or _apart(track, other) < NEIGHBOUR_M
            most = max(most, points if likely else FARTHER_SOURCE * points)
    return most


class Tracker:
    """Takes levelled frames (points, 5), `period_s` apart, from a radar that stands still."""

    def __init__(
        self, period_s: float, height_m: float | None = None, has_doppler: bool = True
    ) -> None:
        self.period_s, self.has_doppler = period_s, has_doppler
        self.heights_m = (
            ANY_HEIGHTS_M if height_m is None else np.subtract(BODY_HEIGHTS_M, height_m)
        )
        self.furniture, self.ids = Furniture(period_s), count(1)
        self.people: list[Track] = []
        self.candidates: list[Track] = []
        self.unfollowed = 0
        """How many more people are in view than MOST_PEOPLE."""

    def step(self, points: Array) -> NDArray[np.bool_]:
        """Returns which points are furniture."""
        for track in self.people + self.candidates:
            track.motion.advance(self.period_s)
        slow, cells = np.abs(points[:, 3]) < SLOW_M_S, self.furniture.cells(points)
        furniture = slow & self.furniture.holds(cells)
        usable = (
            ~furniture & (points[:, 2] > self.heights_m[0]) & (points[:, 2] < self.heights_m[1])
        )
        moving = usable & is_moving(points) if self.has_doppler else usable

        shares = self._shares(points)
        weights = shares * np.where(moving, 1.0, STILL_WEIGHT * usable)
        seen = {}
        for track, weight in zip(self.people, weights, strict=True):
            seen[track] = Sighting(float(weight @ moving), total := float(weight.sum()))
            if total >= 0.5:
                track.motion.correct(weight @ points[:, :4] / total, total, self.has_doppler)

        nearest_m = cdist(_places(self.people), points[:, :2]).min(0, initial=np.inf)
        free = moving & (nearest_m > REACH_M) & (shares.sum(0) < CLAIMED_SHARE)
        if self.has_doppler:
            bodies = self.people + [track for track in self.candidates if track.lone]
            clear = cdist(_places(bodies), points[:, :2]).min(0, initial=np.inf) > BODY_M
            self.furniture.learn(cells[slow & clear])
            free &= ~slow | self.furniture.learnt
        for track, clump in self._matched(clumps(points[free])):
            track.motion.correct(clump.centre, clump.points, self.has_doppler)
            seen[track] = Sighting(clump.points, clump.points)

        tracks = self.people + self.candidates
        for track, source in [(track, _source_points(track, seen)) for track in tracks]:
            track.note(seen.get(track, Sighting()), source)
        for track in self.candidates:
            mirrored = any(track.motion.mirrors(each.motion) for each in self.people)
            track.unmirrored_s = 0.0 if mirrored else track.unmirrored_s + self.period_s
        self._dismiss()
        self._admit()
        return furniture

    def wait(self, seconds: float) -> None:
        """No frames came for this long. Only those who had stopped can still be there."""
        steps = math.ceil(min(seconds, 2 * LOST_S) / self.period_s)
        for _ in range(steps):
            self.step(np.empty((0, 5)))
        for track in self.people:
            track.quiet_s += max(0.0, seconds - steps * self.period_s)
            track.unseen_s += max(0.0, seconds - steps * self.period_s)
        self._dismiss()

    def _shares(self, points: Array) -> Array:
        """(people, points): the chance that each point is each person's."""
        claims = np.empty((len(self.people), len(points)))
        for claim, track in zip(claims, self.people, strict=True):
            by_place, by_doppler = track.motion.misfits(points)
            claim[:] = (track.strength + LEAST_STRENGTH) * np.exp(-by_place / 2)
            if self.has_doppler:
                claim /= (1 + by_doppler / DOPPLER_TAIL) ** DOPPLER_TAIL
        return claims / (claims.sum(0) + STRAY_STRENGTH)

    def _matched(self, found: list[Clump]) -> list[tuple[Track, Clump]]:
        """Each clump with its candidate, which is new if none was near."""
        if not found:
            return []
        apart = cdist([clump.centre[:2] for clump in found], _places(self.candidates))
        pairs = zip(*linear_sum_assignment(apart.clip(max=CANDIDATE_GATE_M)), strict=True)
        owners = {i: self.candidates[j] for i, j in pairs if apart[i, j] < CANDIDATE_GATE_M}
        for i, clump in enumerate(found):
            if i not in owners:
                owners[i] = Track(clump.centre, self.period_s)
                self.candidates.append(owners[i])
        return [(track, found[i]) for i, track in owners.items()]

    def _dismiss(self) -> None:
        pairs = (pair for pair in combinations(self.people, 2) if _apart(*pair) < BODY_M)
        crowded = {min(pair, key=lambda track: track.credit_s) for pair in pairs}
        for track in self.people:
            track.crowded_s = track.crowded_s + self.period_s if track in crowded else 0.0
        self.people = [
            track
            for track in self.people
            if not track.gone and track.crowded_s <= CROWDED_S[track.sure]
        ]
        self.candidates = [track for track in self.candidates if not track.gone]

    def _admit(self) -> None:
        self.unfollowed = 0
        for track in [track for track in self.candidates if track.convincing]:
            missing = [each for each in self.people if each.quiet or each.crowded_s]
            # Both may have moved on since they parted, but their haunts have hardly.
            gaps = {
                each: min(_apart(track, each), math.dist(track.haunt, each.haunt))
                for each in missing
            }
            earlier = min(gaps, key=gaps.__getitem__, default=None)
            if earlier and gaps[earlier] < RETURN_M:
                track.succeed(earlier)
                self.people[self.people.index(earlier)] = track
            elif len(self.people) < MOST_PEOPLE:
                track.id = next(self.ids)
                self.people.append(track)
            else:
                self.unfollowed += 1
                continue
            self.candidates.remove(track)
