"""Choosing what to hold out, for datasets that do not say."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np

Unit = TypeVar("Unit", int, str, tuple[int, int])


def hold_out(units: Iterable[Unit], share: float) -> set[Unit]:
    """About `share` of them, the same every time: at least one, but never all."""
    ordered = sorted(set(units))
    count = min(max(1, round(share * len(ordered))), len(ordered) - 1)
    # The legacy generator's sequence is frozen, so an upgrade of NumPy cannot move the split.
    return {ordered[i] for i in np.random.RandomState(0).permutation(len(ordered))[: max(0, count)]}
