"""What `predict` and `live` share: a model, and what the user asks of it."""

import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from mmpred_models.clouds.points import POINT_COLUMNS
from mmpred_models.forecaster import Forecaster
from mmpred_models.layers.memory import reuse_freed_memory
from mmpred_radar.captures.capture import Capture, Hints, RadarFrame
from mmpred_radar.captures.fitness import check, check_sizes, shows_movement
from mmpred_radar.captures.parts import read_parts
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
        """A first forecast prepares the model, so one is made while the first window fills."""
        empty = np.zeros((1, self.forecaster.spec.radar_frames, 0, len(POINT_COLUMNS)), np.float32)
        self.forecaster.predict(empty, self.samples, self.seed, crowds=False)
        return Room(
            self.forecaster, capture.radar, zones=self.zones, samples=self.samples, seed=self.seed
        )

    def read(self, path: Path, hints: Hints) -> tuple[Capture, Iterator[RadarFrame]]:
        """The capture's first part, which the caller checks, and the frames of all its parts."""
        parts = read_parts(path, hints)
        first = next(parts)

        def frames() -> Iterator[RadarFrame]:
            yield from first.frames
            judged, notes = shows_movement(first.frames), Counter[str]()
            for part in parts:
                part.period_s, notes = first.period_s, notes + part.notes
                if judged:
                    check_sizes(part)
                else:  # A long capture may open with an empty room.
                    check(part, self.forecaster.spec, self.allowed)
                    judged = shows_movement(part.frames)
                yield from part.frames
            for note, count in notes.items():
                print(f"Note: later in the capture, {note}: {count:,}", file=sys.stderr)

        return first, frames()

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
