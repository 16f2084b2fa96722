"""The simulator's constants as fitted to MARS's radar and room, by `benchmarks.realism.fit`."""

import json
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from mmpred_models.spec import Seen
from mmpred_radar.signal.antennas import BOARDS, TI_ORDER
from mmpred_radar.signal.cfar import Cfar
from mmpred_radar.signal.chain import Chain
from mmpred_radar.simulator.radar import Radar
from mmpred_radar.simulator.scatterers import Reflection
from mmpred_radar.simulator.surroundings import Surroundings

FITS = Path(__file__).with_name("fits")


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


def all_fits() -> dict[str, Fit]:
    """No person or movement is in two of them, so each can be left out with one or another."""
    return {
        file.stem: Fit.from_dict(json.loads(file.read_bytes()))
        for file in sorted(FITS.glob("*.json"))
    }
