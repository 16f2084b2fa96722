"""The simulator's constants as fitted to MARS's radar and room, by `benchmarks.realism.fit`."""

import json
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from mmpred_models.spec import Seen
from mmpred_radar.arrays import Array
from mmpred_radar.signal.antennas import BOARDS, TI_ORDER
from mmpred_radar.signal.cfar import Cfar
from mmpred_radar.signal.chain import Chain
from mmpred_radar.simulator.radar import Radar
from mmpred_radar.simulator.scatterers import JOINT, Reflection
from mmpred_radar.simulator.surroundings import Surroundings

FITS = Path(__file__).with_name("fits")
GLITCH_M = 0.01
"""A joint stays this near the median of its own and its two neighbouring frames."""
LEGS = [number for name, number in JOINT.items() if name.endswith(("knee", "ankle"))]
TRUNK = [
    number
    for name, number in JOINT.items()
    if not name.endswith(("knee", "ankle", "elbow", "wrist"))
]


@dataclass(frozen=True)
class Fit:
    values: dict[str, float]
    seen: Seen | None = None
    """The recordings that it was fitted to."""

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        return cls(stored["values"], Seen(**stored["seen"]))

    def _own(self, kind: Any) -> dict[str, Any]:
        return {name: self.values[name] for name in {f.name for f in fields(kind)} & {*self.values}}

    @property
    def radar(self) -> Radar:
        """The steps and limits are read off the recordings."""
        values = self.values
        chain = Chain(
            antennas=BOARDS["xWR1443"].antennas(TI_ORDER),
            samples=int(np.clip(round(values["samples"]), 65, 128)),
            loops=16,
            range_step_m=0.0293,
            doppler_step_m_s=0.356,
            remove_clutter=True,
            range_cfar=Cfar(values["threshold_db"]),
            second_peak=values["second_peak"],
            ranges_m=(0.0, 3.35),
            compensation=values["compensation"],
            early_firmware=True,
        )
        sending = np.exp([0, 1j * values["tx3_rad"], 1j * values["tx2_rad"]])
        hearing = np.exp(1j * np.array([0, *(values[f"rx{number}_rad"] for number in (2, 3, 4))]))
        return Radar(
            chain=chain,
            antenna_errors=tuple(np.outer(sending, hearing).ravel().tolist()),
            reflection=Reflection(**self._own(Reflection)),
            **self._own(Radar),
        )

    @property
    def room(self) -> Surroundings:
        return replace(Surroundings(), **self._own(Surroundings))

    @property
    def label_offset(self) -> Array:
        """From the Kinect's origin to the radar's."""
        return np.array([self.values[f"offset_{axis}_m"] for axis in "xyz"])

    def steadied(self, poses: Array) -> Array:
        """A Kinect's joints jitter, which a radar would take for movement. It is also early."""
        values, near = self.values, np.arange(-4, 5)
        widths = np.full(poses.shape[1], values["smoothing_frames"])
        widths[LEGS] = values["leg_smoothing_frames"]
        widths[TRUNK] = values["trunk_smoothing_frames"]
        lags = (near + values["delay_frames"]) / widths.clip(min=0.3)[:, None]
        weights = np.exp(-0.5 * lags**2)
        rows = (np.arange(len(poses))[:, None] + near).clip(0, len(poses) - 1)
        middle = np.median(poses[rows[:, 3:6]], 1)
        poses = middle + (poses - middle).clip(-GLITCH_M, GLITCH_M)
        return np.einsum("fnjx,jn->fjx", poses[rows], weights / weights.sum(1, keepdims=True))

    def twin(
        self, takes: list[Array], period_s: float, rng: np.random.Generator
    ) -> list[list[Array]]:
        """The clouds that this radar would give of each take's poses, which are a Kinect's."""
        smooth = [self.steadied(poses) for poses in takes]
        # One call serves all takes. A pose from just before each gives its first frame a speed.
        led_in = [np.concatenate([2 * each[:1] - each[:2][-1:], each]) for each in smooth]
        placed = np.concatenate(led_in) + self.label_offset
        clouds = iter(self.radar.observe(placed, period_s, rng, self.room))
        return [[next(clouds) for _ in poses][1:] for poses in led_in]


def all_fits() -> dict[str, Fit]:
    """No person or movement is in two of them, so each can be left out with one or another."""
    return {
        file.stem: Fit.from_dict(json.loads(file.read_bytes()))
        for file in sorted(FITS.glob("*.json"))
    }
