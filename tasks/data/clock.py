"""The offset between the radar's clock and the labels', from when each sees the body move."""

import numpy as np
import scipy  # Its `signal` takes long to import, and every command lists the readers.

from mmpred_models.errors import InputError
from mmpred_radar.arrays import Array
from tasks.data.alignment import SIGNALS, body_signals, cloud_signals
from tasks.data.pairing import Recording, interpolated

STEP_S = 0.05
"""Both sides' signals are sampled this often."""
IN_STEP_S = 0.15
"""A smaller offset is within the estimate's own error, and is left."""
SHORTEST_S, LONGEST_S = 5.0, 4 * 3600.0
MUST_AGREE_S = 40.0
"""A radar with Doppler that sees this much of someone moving cannot fail to agree with them."""
MOVING_M_S = 0.15
DRIFTS_S, LARGEST_DRIFT_SHARE = (0.6, 1.2, 2.0, 3.0, 4.5), 0.1
LEAST_AGREEMENT, LEAST_EVIDENCE = 0.15, 8.0
"""Below this agreement, or this agreement times the seconds compared, a match could be luck."""
BEATS_CHANCE, SMOOTH_WITHIN_S = 12.0, 1.0
DOUBTS_NO_OFFSET, BEATS_NO_OFFSET, BEATS_ANOTHER = 1.0, 1.3, 0.6
"""The best offset's leads, as `Search.lead` measures them, over no offset and over any other."""
AGAINST = np.array([{"x": 1, "doppler": -1}.get(name, 0) for name in SIGNALS])
"""How a negative correlation counts. The radar may be mirrored; Doppler is the surest signal."""
REVERSIBLE = [SIGNALS.index("z"), SIGNALS.index("doppler")]


def _correlations(radar: Array, labels: Array) -> tuple[Array, Array]:
    """Two signals with gaps -> at each lag, their correlation and the samples that they share."""
    in_radar, in_labels = np.isfinite(radar) * 1.0, np.isfinite(labels) * 1.0
    a, b = np.nan_to_num(radar), np.nan_to_num(labels)
    shared = scipy.signal.correlate(in_radar, in_labels).round()

    def mean(left: Array, right: Array) -> Array:
        return np.asarray(scipy.signal.correlate(left, right) / shared.clip(min=1))

    mean_a, mean_b = mean(a, in_labels), mean(in_radar, b)
    variance_a, variance_b = mean(a * a, in_labels) - mean_a**2, mean(in_radar, b * b) - mean_b**2
    varies = (np.minimum(variance_a, variance_b) > 1e-8) & (shared * STEP_S >= SHORTEST_S / 2)
    scale = np.sqrt(np.where(varies, variance_a * variance_b, np.inf))
    return (mean(a, b) - mean_a * mean_b) / scale, shared


def _chance(radar: Array, labels: Array) -> float:
    """The agreement times seconds that unrelated signals as smooth as these give (Bartlett)."""

    def likeness(signals: Array) -> Array:
        """(lags, signals): how like itself each one is, a little later."""
        centred = np.nan_to_num(signals - np.ma.masked_invalid(signals).mean(0).filled(0))
        lags = range(1, round(SMOOTH_WITHIN_S / STEP_S))
        products = np.array([(centred[lag:] * centred[:-lag]).sum(0) for lag in lags])
        return np.asarray(products / np.square(centred).sum(0).clip(min=1e-9)).clip(min=0)

    return float(STEP_S * (0.5 + (likeness(radar) * likeness(labels)).sum(0)).sum())


class Search:
    """How well the two sides agree at every offset.

    `radar` and `labels` are (samples, signals), every `STEP_S`, with NaN in gaps. The radar's first
    sample is `start_gap_s` after the labels' first.
    """

    def __init__(self, radar: Array, labels: Array, start_gap_s: float) -> None:
        pairs = [_correlations(*pair) for pair in zip(radar.T, labels.T, strict=True)]
        correlations, seconds = np.array([pair[0] for pair in pairs]), pairs[-1][1] * STEP_S
        self.offsets_s = start_gap_s + STEP_S * scipy.signal.correlation_lags(
            len(radar), len(labels)
        )
        near_zero = np.abs(self.offsets_s) <= IN_STEP_S + 1e-6
        # The information that one Gaussian signal holds about another.
        information = -0.5 * np.log1p(-(correlations.clip(-0.97, 0.97) ** 2))
        credit = np.where(correlations > 0, information, AGAINST[:, None] * information)
        compared = (seconds >= SHORTEST_S) & (near_zero | (seconds >= seconds.max() / 2))
        self.agreement = credit.sum(0).clip(min=0) * compared
        self.best = int((self.agreement * np.sqrt(seconds)).argmax())
        self.most, self.seconds = float(self.agreement[self.best]), float(seconds[self.best])

        # A reversed axis looks like an offset of half a repetition. The checks name it afterwards.
        if_reversed = credit.sum(0) + (information - credit)[REVERSIBLE].max(0)
        self.with_no_offset = float(if_reversed[near_zero & compared].max(initial=-np.inf))
        least = max(LEAST_EVIDENCE, BEATS_CHANCE * _chance(radar, labels))
        # Clocks that do not even overlap may well be of different recordings.
        least *= 1 if near_zero.any() else 2
        self.found = self.most >= LEAST_AGREEMENT and self.most * self.seconds >= least

    def lead(self, other: float) -> float:
        """Over another agreement, scaled so that chance gives about the same in any recording."""
        return float((self.most - other) * np.sqrt(self.seconds / self.most))

    def fitting_offsets(self) -> list[float]:
        """What to add to the labels' times: [0.0] if they are in step.

        There are several, best first, if a repeated movement fits at each, and none if the
        recording cannot tell.
        """
        if not self.found:
            return []
        if (over_no_offset := self.lead(self.with_no_offset)) < DOUBTS_NO_OFFSET:
            return [0.0]
        peaks, _ = scipy.signal.find_peaks(self.agreement, distance=2 * IN_STEP_S / STEP_S)
        others = [peak for peak in peaks if abs(peak - self.best) * STEP_S > IN_STEP_S]
        rivals = [peak for peak in others if self.lead(self.agreement[peak]) < BEATS_ANOTHER]
        rivals.sort(key=lambda peak: -self.agreement[peak])
        fitting = [round(float(self.offsets_s[peak]), 2) for peak in (self.best, *rivals)]
        return [*fitting, 0.0] if over_no_offset < BEATS_NO_OFFSET else fitting


def _sampled_signals(recording: Recording) -> tuple[Array, Array]:
    radar_s, clouds, labels_s, poses = recording
    seen = cloud_signals(clouds)
    grid = np.arange(radar_s[0], radar_s[-1] + STEP_S / 2, STEP_S)
    radar = np.column_stack([interpolated(grid, radar_s, signal) for signal in seen.T])
    # Radial speeds need the body to be roughly where the radar sees it.
    if len(places := seen[np.isfinite(seen[:, 0]), :3]):
        poses = poses + np.median(places, 0) - np.median(poses.mean(1), 0)
    grid = np.arange(labels_s[0], labels_s[-1] + STEP_S / 2, STEP_S)
    return radar, body_signals(interpolated(grid, labels_s, poses), STEP_S)


def _drift_s(radar: Array, labels: Array, start_gap_s: float, steady: Search) -> float | None:
    """By how much the labels' clock must be stretched, if that fits clearly better."""

    def stretched(drift_s: float) -> Search:
        samples = np.linspace(0, len(labels) - 1, len(labels) + round(drift_s / STEP_S))
        return Search(radar, labels[samples.round().astype(int)], start_gap_s)

    tried = [each for each in DRIFTS_S if each < LARGEST_DRIFT_SHARE * len(labels) * STEP_S]
    searches = {sign * each: stretched(sign * each) for each in tried for sign in (1, -1)}
    leads = {drift: each.lead(steady.most) for drift, each in searches.items() if each.found}
    clear = [drift for drift, lead in leads.items() if lead >= BEATS_NO_OFFSET]
    return max(clear, key=leads.__getitem__, default=None)


def clock_offset(recording: Recording, source: str, remedy: str) -> float | None:
    """What to add to the labels' times; None if the recording cannot tell.

    It refuses a recording that is out of step, if no one offset is clearly the right one.
    """
    spans = np.ptp(recording.radar_s), np.ptp(recording.labels_s)
    if min(spans) < SHORTEST_S or max(spans) > LONGEST_S:
        return None
    radar, labels = _sampled_signals(recording)
    start_gap_s = recording.radar_s[0] - recording.labels_s[0]
    search = Search(radar, labels, start_gap_s)
    if drift_s := _drift_s(radar, labels, start_gap_s, search):
        raise InputError(
            f"{source}: their clocks drift about {abs(drift_s):g} s apart during the recording. "
            f"Check both frame rates, or give both files timestamps from one clock. {remedy}"
        )
    offsets = search.fitting_offsets()
    if len(offsets) > 1:
        choices = " or ".join(f"{offset:+.2f}" for offset in offsets[:3])
        raise InputError(
            f"{source}: their clocks seem to differ. Adding {choices} s to the labels' times "
            f"would fit, since the movement repeats. {remedy}"
        )
    if offsets:
        return offsets[0]
    moving_s = STEP_S * (labels[:, SIGNALS.index("activity")] > np.log(MOVING_M_S)).sum()
    seen_s = STEP_S * (radar[:, SIGNALS.index("speed")] > 0).sum()
    if min(moving_s, seen_s) >= MUST_AGREE_S:
        raise InputError(
            f"{source}: the cloud does not move with the body, at any offset between their clocks. "
            f"They seem to be of different recordings, or at different frame rates. {remedy}"
        )
    return None
