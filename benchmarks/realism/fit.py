"""Fit the simulator to MARS's training split, by matching statistics of real and simulated clouds.

python -m benchmarks.realism.fit DATA [--rounds N] [--without SUBJECT_OR_FAMILY ...] [-o FILE]
"""

import argparse
import json
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from scipy.ndimage import uniform_filter1d

from benchmarks.realism.mars import Take, takes, twins
from benchmarks.realism.moments import SITUATIONS, Moments
from mmpred_radar.arrays import Array
from mmpred_radar.simulator.fitted import FITS

PARTS = ("belly", "head", "flank", "shoulder", "thigh", "shin", "upper_arm", "forearm", "hand")
SEARCH = {
    **{f"{part}_db": (-5.0, 2.5) for part in PARTS},
    "glint_width": (0.2, 0.03),
    "matt_db": (-10.0, 2.5),
    "part_fading_db": (3.0, 1.0),
    "fading_s": (0.3, 0.12),
    "patch_fading_db": (3.0, 1.2),
    "scatter": (0.4, 0.12),
    "tremor_m_s": (0.02, 0.005),
    "flutter": (0.15, 0.06),
    "gain_db": (48.0, 1.5),
    "noise": (0.7, 0.06),
    "tilt_deg": (0.0, 3.0),
    "azimuth_width": (0.8, 0.12),
    "elevation_width": (0.45, 0.05),
    "sidelobes_db": (-20.0, 2.5),
    "spacing": (1.0, 0.04),
    "samples": (96.0, 6.0),
    "threshold_db": (19.0, 1.0),
    "compensation": (0.6, 0.12),
    "second_peak": (0.5, 0.04),
    "tx2_rad": (-0.4, 0.08),
    "tx3_rad": (0.0, 0.12),
    **{f"rx{number}_rad": (0.0, 0.12) for number in (2, 3, 4)},
    "offset_x_m": (-0.15, 0.025),
    "offset_y_m": (0.05, 0.02),
    "offset_z_m": (0.05, 0.05),
    **{f"{part}smoothing_frames": (0.8, 0.25) for part in ("", "leg_", "trunk_")},
    "delay_frames": (0.0, 0.3),
    "left_m": (-1.6, 0.15),
    "right_m": (1.6, 0.15),
    "back_m": (3.3, 0.06),
    **{f"{wall}_db": (-6.0, 2.0) for wall in ("side_walls", "back_wall", "floor", "ceiling")},
}
"""For each setting: a first guess, and a change that shows in the statistics."""
STEPS = np.array([step for _, step in SEARCH.values()])
GUESSES = np.array([guess for guess, _ in SEARCH.values()])
SAMPLE_FRAMES, WINDOW_FRAMES = 1800, 9
LEAST_VARIANCE = 0.01
PULL = 0.005
"""Towards the first guess, for settings that the clouds say little about."""
DAMPING = 0.1
STRIDES = (1.0, 2.0)
"""Noise in the slopes shortens the steps that they suggest, so a longer one is tried too."""


class Scales(NamedTuple):
    whitening: Array
    """Makes a difference in the histograms as long as a linear classifier of windows finds it."""
    wave_spreads: Array

    @classmethod
    def of(cls, real: list[Take], moments: Moments) -> Self:
        histograms, waves = moments.of(real)
        spreads = histograms.std(0) + 0.02
        windows = uniform_filter1d(histograms / spreads, WINDOW_FRAMES, 0)
        variances, axes = np.linalg.eigh(np.cov(windows.T))
        return cls(
            axes / np.sqrt(variances + LEAST_VARIANCE) / spreads[:, None], waves.std(0) + 0.02
        )


class Gap:
    """The differences between the means of simulated and real statistics."""

    def __init__(self, real: list[Take], moments: Moments, scales: Scales) -> None:
        self.real, self.moments, self.scales = real, moments, scales
        self.histograms, self.waves = moments.of(real)
        self.members = np.eye(SITUATIONS)[moments.situations(real)].T

    def __call__(self, settings: Array, seed: int) -> Array:
        histograms, waves = self.moments.of(twins(self.real, named(settings), seed))
        overall = (histograms - self.histograms).mean(0) @ self.scales.whitening
        by_situation = self.members @ (waves - self.waves) / self.scales.wave_spreads
        by_situation /= np.sqrt(self.members.sum(1, keepdims=True).clip(min=1) * len(waves))
        pull = PULL**0.5 * (settings - GUESSES) / STEPS
        return np.concatenate([overall, by_situation.ravel(), pull])


def named(settings: Array) -> dict[str, float]:
    return dict(zip(SEARCH, settings.round(3).tolist(), strict=True))


def sample(real: list[Take], frames: int, rng: np.random.Generator) -> list[Take]:
    """Short stretches from all over the recordings."""
    pieces = [
        take._replace(clouds=take.clouds[start : start + 12], poses=take.poses[start : start + 12])
        for take in real
        for start in range(0, len(take.poses) - 11, 12)
    ]
    return [pieces[number] for number in rng.permutation(len(pieces))[: frames // 12]]


def fit(real: list[Take], settings: Array, rounds: int) -> Array:
    """Levenberg-Marquardt. Each round measures its slopes on a new sample of the frames."""
    moments, rng = Moments(real), np.random.default_rng(0)
    scales = Scales.of(real, moments)
    whole = Gap(real, moments, scales)
    gap = whole(settings, 0)
    for number in range(1, rounds + 1):
        part = Gap(sample(real, SAMPLE_FRAMES, rng), moments, scales)
        here, signs = part(settings, number), rng.choice([-1, 1], len(STEPS))
        moved = np.array([part(settings + step, number) for step in np.diag(signs * STEPS)])
        slopes = signs[:, None] * (moved - here)
        trials = [(gap, settings)]
        move = np.linalg.solve(slopes @ slopes.T + DAMPING * np.eye(len(STEPS)), slopes @ gap)
        for stride in STRIDES:
            tried = settings - (stride * move).clip(-2, 2) * STEPS
            trials.append((whole(tried, 0), tried))
        print(f"round {number}:", *(f"{each @ each:.3f}" for each, _ in trials), flush=True)
        gap, settings = min(trials, key=lambda trial: trial[0] @ trial[0])
    return settings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--without", nargs="*", default=["subject4", "squat", "side_lunge"])
    parser.add_argument("--start", type=Path, help="an earlier fit, to go on from")
    parser.add_argument("-o", type=Path, default=FITS / "first.json")
    given = parser.parse_args()
    left_out = set(given.without)
    real = [each for each in takes(given.data, "train") if not left_out & {*each[:2]}]
    start = named(GUESSES) | (json.loads(given.start.read_text())["values"] if given.start else {})
    settings = fit(real, np.array([start[name] for name in SEARCH]), given.rounds)
    subjects, actions = (sorted({take[field] for take in real}) for field in (0, 1))
    seen = {"dataset": "mars", "subjects": subjects, "actions": actions}
    given.o.write_text(json.dumps({"seen": seen, "values": named(settings)}, indent=2) + "\n")


if __name__ == "__main__":
    main()
