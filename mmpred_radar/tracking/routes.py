"""Where walkers went next, from each place and velocity: people repeat routes.

Nothing is labelled. A track's own later places teach the memory, once they have happened. Places
are complex numbers, as in `trails`.
"""

import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mmpred_radar.arrays import Array, ComplexArray
from mmpred_radar.tracking.advice import Trust, Widening
from mmpred_radar.tracking.track import Track
from mmpred_radar.tracking.trails import LATELY_S, Trail, heading

MOST_STRETCHES = 4096
STRETCH_EVERY_S = 0.2
RECALLED = 48
# These were chosen on real walkers, and on made-up ones who never repeat a route.
ALIKE = np.array([0.55, 0.5, 0.3])
"""How far two alike moments differ: in place (m), in velocity, and in the last second's (m/s)."""
TAIL = 4.5
"""Likeness falls off more slowly than a Gaussian, so that a sparse memory still helps."""
UNKNOWN = 0.5
"""The weight of going their own way. A stretch that began exactly alike has a weight of 1."""
REJOINING = complex(0.25, 0.65)
"""How much of the gap to a remembered route is closed in a second: along it, and across it."""
FIRST_TRUST = 0.5
ROOM_DOUBT_M2, PERSON_DOUBT_M2 = 2.0, 0.7
"""How much advice it takes to change a trust. A person's starts as the room's."""
ROOM_MEMORY_S, PERSON_MEMORY_S = 120.0, 5.0
# With these, the region held nine in ten places of those walkers.
PLACE_RADIUS_M = 0.15
DRIFT_M_S = 0.6
"""How fast the 90% region grows where nothing is remembered."""
SPREADS = 1.2
"""And how far it reaches beyond that, as a multiple of the paths' spread."""


class Route(NamedTuple):
    """Where a walker was, and may go. The first path is their own; the rest are remembered."""

    past: ComplexArray
    """Their latest places, the last being now."""
    paths: ComplexArray
    """(paths, future frames)."""
    weights: Array
    """(paths,): each one's probability."""
    drift_m: Array
    """(future frames,): how far they may stray from the paths, nine times in ten."""
    radius_m: Array
    """(future frames,): and from the paths' weighted mean."""
    strides: float
    """So far, as inferred from their speed."""


class Memory:
    """The latest stretches of walking. Each has how it began, and how it went on from there."""

    def __init__(self, future: int) -> None:
        self.starts = np.zeros((MOST_STRETCHES, len(ALIKE)), np.complex64)
        self.onwards = np.zeros((MOST_STRETCHES, future), np.complex64)
        self.added = 0

    def add(self, start: ComplexArray, onward: ComplexArray) -> None:
        slot = self.added % MOST_STRETCHES
        self.starts[slot], self.onwards[slot] = start / ALIKE, onward
        self.added += 1

    def recall(self, start: ComplexArray) -> tuple[ComplexArray, ComplexArray, Array]:
        """The stretches that began most alike: their places, onward paths and likeness."""
        gaps = (self.starts[: self.added] - (start / ALIKE).astype(np.complex64)).view(np.float32)
        squares = np.einsum("ij,ij->i", gaps, gaps)
        rows = np.argpartition(squares, RECALLED)[:RECALLED] if self.added > RECALLED else ...
        likeness = (1 + squares[rows].astype(float) / (2 * TAIL)) ** -TAIL
        starts, onwards = self.starts[: self.added][rows], self.onwards[: self.added][rows]
        return starts[:, 0] * ALIKE[0], onwards, likeness


class Guess(NamedTuple):
    """What was said of the horizon."""

    own: complex
    """The end of the walker's own path."""
    advised: complex
    """How the memory would have moved that, if it were fully trusted."""
    mean: complex
    radius_m: float


@dataclass
class _Walker:
    trail: Trail
    trust: Trust
    guesses: deque[Guess | None]
    """One for each frame of the last horizon, if they moved in it."""
    stretches: int = 0


class Routes:
    def __init__(self, period_s: float, history: int, future: int, remember: bool = True) -> None:
        self.period_s, self.history, self.future, self.remember = (
            period_s,
            history,
            future,
            remember,
        )
        self.lately = round(LATELY_S / period_s)
        self.ahead_s = np.arange(1, future + 1) * period_s
        self.memory = Memory(future)
        self.trust = Trust(ROOM_DOUBT_M2, math.exp(-period_s / ROOM_MEMORY_S))
        self.widening = Widening(period_s)
        self.walkers: dict[Track, _Walker] = {}

    def interrupt(self) -> None:
        """Frames were lost, so no trail goes on. What was learnt stays."""
        self.walkers = {}

    def step(self, people: list[Track]) -> dict[int, Route]:
        """One frame. Returns each walker's route, by their id."""
        self.walkers = {track: self.walkers.get(track) or self._newcomer() for track in people}
        routes = {}
        for track, walker in self.walkers.items():
            walker.trail.extend(track.motion.state)
            guess = None
            walking = walker.trail.walking
            if walking and track.state != "lost" and walker.guesses[0]:
                self._learn(walker, walker.guesses[0])
            if track.state != "still" and (walking or track.travelling):
                route, guess = self._route(walker)
                if walking:
                    routes[track.id] = route
            walker.guesses.append(guess if track.state == "moving" else None)
        return routes

    def _newcomer(self) -> _Walker:
        frames = max(self.history, 2 * max(self.future, self.lately) + 1)
        fading = math.exp(-self.period_s / PERSON_MEMORY_S)
        return _Walker(
            Trail(self.period_s, frames),
            Trust(PERSON_DOUBT_M2, fading),
            deque([None] * self.future, self.future),
        )

    def _learn(self, walker: _Walker, guess: Guess) -> None:
        """From the stretch that began one horizon ago. A route can be walked either way."""
        place = walker.trail.places[-1]
        self.widening.learn(abs(place - guess.mean) > guess.radius_m)
        for trust in (self.trust, walker.trust):
            trust.learn(guess.advised, place - guess.own)
        walker.stretches += 1
        if not self.remember or walker.stretches % max(1, round(STRETCH_EVERY_S / self.period_s)):
            return
        places, velocity = np.array(walker.trail.places), walker.trail.velocities[-1 - self.future]
        before, after = places[-1 - self.future :: -1], places[-1 - self.future :]
        for came, went, going in ((before, after, velocity), (after, before, -velocity)):
            if (steps := min(self.lately, len(came) - 1)) and len(went) > self.future:
                lately = (came[0] - came[steps]) / (steps * self.period_s)
                onward = went[1 : self.future + 1] - went[0]
                self.memory.add(np.array([went[0], going, lately]), onward)

    def _route(self, walker: _Walker) -> tuple[Route, Guess]:
        trail = walker.trail
        place, velocity = trail.places[-1], trail.velocities[-1]
        start = np.array([place, velocity, trail.mean_velocity(LATELY_S)])
        places, onwards, likeness = self.memory.recall(start)
        gaps = (places - place) / heading(velocity)
        closed = (REJOINING.real * gaps.real + 1j * REJOINING.imag * gaps.imag) * heading(velocity)
        onwards = onwards + closed[:, None] * self.ahead_s.clip(max=1)
        own, shares = trail.onward(self.ahead_s), likeness / (likeness.sum() + UNKNOWN)
        advised = complex(shares @ (onwards[:, -1] - own[-1]))
        shares *= walker.trust.level(self.trust.level(FIRST_TRUST))
        paths, weights = place + np.vstack([own, onwards]), np.append(1 - shares.sum(), shares)

        mean, widening = weights @ paths, self.widening.factor
        drift_m = widening * math.sqrt(weights[0]) * DRIFT_M_S * self.ahead_s
        spread_m = widening * SPREADS * np.sqrt(weights @ abs(paths - mean) ** 2)
        radius_m = np.sqrt(PLACE_RADIUS_M**2 + spread_m**2 + drift_m**2)
        past = np.array(trail.places)[np.arange(-self.history, 0).clip(min=-len(trail.places))]
        route = Route(past, paths, weights, drift_m, radius_m, trail.strides)
        return route, Guess(complex(paths[0, -1]), advised, complex(mean[-1]), float(radius_m[-1]))
