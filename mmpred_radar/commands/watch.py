"""What `predict` and `live` share: a model, and what the user asks of it."""

import sys
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from mmpred_models.forecaster import Forecaster
from mmpred_models.layers.memory import reuse_freed_memory
from mmpred_radar.captures.capture import Capture
from mmpred_radar.captures.fitness import check
from mmpred_radar.rooms.room import Room, check_zones
from mmpred_radar.rooms.zones import Zone
from mmpred_radar.tracking.tracker import MOST_PEOPLE

UNFAMILIAR = (
    "unlike anything that the model was trained on. Do not trust those poses. The places rest "
    "on the cloud, and are safer"
)
CROWDED = (
    f"more people are in view than the limit of {MOST_PEOPLE}, and the last to come are missed"
)


@dataclass(frozen=True)
class Watch:
    forecaster: Forecaster
    zones: list[Zone] = field(default_factory=list)
    allowed: Collection[str] = ()
    """Refusals to override."""
    samples: int = 10
    seed: int = 0

    @classmethod
    def load(
        cls, model: Path, zones: Iterable[str], allowed: Collection[str], samples: int, seed: int
    ) -> Self:
        reuse_freed_memory()
        check_zones(boxes := [Zone.parse(text) for text in zones])
        forecaster = Forecaster.load(model).require_radar()
        forecaster.noise(samples, seed)  # Bad arguments fail before a board is started.
        return cls(forecaster, boxes, allowed, samples, seed)

    def room(self, capture: Capture) -> Room:
        return Room(
            self.forecaster, capture.radar, zones=self.zones, samples=self.samples, seed=self.seed
        )

    def check(self, capture: Capture) -> None:
        """Refuses what the model cannot read, and says what is dropped or assumed."""
        spec = self.forecaster.spec
        check(capture, spec, self.allowed)
        notes = [f"{note}: {count:,}" for note, count in capture.notes.items() if count]
        if None in (capture.mounting.height_m, spec.radar_height_m) and not spec.sensor.any_radar:
            notes.append("the radar is taken to be mounted as high as the training data's")
        if capture.simulated:
            notes.append("the capture is simulated, and so is every result from it")
        if spec.marks:
            notes.append(f"the model is marked: {', '.join(spec.marks)}")
        for note in notes:
            print(f"Note: {note}", file=sys.stderr)
