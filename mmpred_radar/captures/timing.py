"""Frame periods and frame numbers from timestamps."""

from collections.abc import Iterable, Iterator

import numpy as np

from mmpred_models.clouds.windowing import LONGEST_GAP_S
from mmpred_radar.arrays import Array
from mmpred_radar.captures.capture import PERIODS_S, RadarFrame

EPOCH_SECONDS = (5e8, 5e9)


def in_seconds(stamps: Array) -> Array:
    """Seconds, or milli-, micro- or nanoseconds: only one gives a date or a frame period."""
    steps = np.diff(stamps)
    if (steps < 0).sum() > 0.2 * np.count_nonzero(steps):  # The rows are out of order.
        steps = np.diff(np.sort(stamps))
    for unit in (1, 1e-3, 1e-6, 1e-9):
        if len(stamps) and EPOCH_SECONDS[0] < stamps[0] * unit < EPOCH_SECONDS[1]:
            return stamps * unit
    for unit in (1, 1e-3, 1e-6, 1e-9):
        if (steps > 0).any() and np.median(steps[steps > 0]) * unit < PERIODS_S[1]:
            return stamps * unit
    return stamps


def period_from(frames: list[RadarFrame]) -> float | None:
    """The mean, since stamps come in bursts that a median would mistake for the period."""
    times, numbers = (
        np.array([(frame.time_s, frame.number) for frame in frames], float).reshape(-1, 2).T
    )
    seconds, steps = np.diff(times), np.diff(numbers)
    unbroken = (steps > 0) & (seconds >= 0) & (seconds <= LONGEST_GAP_S)
    # A clock that seldom ticks, like MARS's rounded one, cannot time frames.
    if not unbroken.any() or (seconds[unbroken] > 0).mean() < 0.4:
        return None
    period = float(seconds[unbroken].sum() / steps[unbroken].sum())
    return period if PERIODS_S[0] <= period <= PERIODS_S[1] else None


def numbers_from(times: Array) -> list[int]:
    """Frame numbers for a source with no counter, leaving room for frames that are missing."""
    seconds = np.diff(times)
    usual = seconds[(seconds > 0) & (seconds <= LONGEST_GAP_S)]
    steps = np.ones(len(seconds))
    if len(usual):
        middle = np.median(usual)
        steady = (np.abs(usual - middle) < 0.25 * middle).mean() > 0.7
        # In bursts a step of two periods is normal, so only a longer one shows a gap.
        period = middle if steady else usual[usual < 3 * usual.mean()].mean()
        steps = np.where(
            seconds > (1.5 if steady else 3) * period, (seconds.clip(max=1e9) / period).round(), 1
        )
    steps[seconds < 0] = -1
    return np.cumsum([0, *steps]).astype(int).tolist()[: len(times)]


def elapsed(frames: Iterable[RadarFrame], period_s: float) -> Iterator[tuple[float, RadarFrame]]:
    """Each with its seconds from the first, by the counter. A restart counts as one period."""
    periods, before = 0, None
    for frame in frames:
        periods += 0 if before is None else max(1, frame.number - before)
        before = frame.number
        yield periods * period_s, frame
