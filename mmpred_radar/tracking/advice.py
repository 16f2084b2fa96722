"""A room checks its paths against what then happens. Places are complex numbers, as in `trails`."""

import math

WILD_M = 0.8
"""A larger surprise may be the tracker's mistake, and counts less."""
MISSED_SHARE = 0.1
WIDENING_PER_S = 0.3
MOST_WIDENING = 2.5


class Trust:
    """How much of what the memory advised has lately come true, by least squares."""

    def __init__(self, doubt_m2: float, fading: float) -> None:
        self.doubt_m2, self.fading = doubt_m2, fading
        self.agreed_m2 = self.advised_m2 = 0.0

    def learn(self, advised: complex, happened: complex) -> None:
        """Both are from the place on the walker's own path."""
        weight = 1 / (1 + abs(happened / WILD_M) ** 2)
        agreed = (advised.conjugate() * happened).real
        self.agreed_m2 = self.fading * self.agreed_m2 + weight * agreed
        self.advised_m2 = self.fading * self.advised_m2 + weight * abs(advised) ** 2

    def level(self, presumed: float) -> float:
        found = (self.agreed_m2 + presumed * self.doubt_m2) / (self.advised_m2 + self.doubt_m2)
        return min(1.0, max(0.0, found))


class Widening:
    """Widens the 90% region for as long as over a tenth of walkers' places fall outside it."""

    def __init__(self, period_s: float) -> None:
        self.factor, self.rate = 1.0, WIDENING_PER_S * period_s

    def learn(self, missed: bool) -> None:
        factor = self.factor * math.exp(self.rate * (missed - MISSED_SHARE))
        self.factor = min(MOST_WIDENING, max(1.0, factor))
