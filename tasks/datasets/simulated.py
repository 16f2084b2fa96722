"""The built-in simulator. Each person performs each movement in a separate take for each split."""

from collections.abc import Iterator, Sequence
from itertools import product
from types import MappingProxyType

import numpy as np

from mmpred_models.settings.annotations import Count, Size
from mmpred_radar.simulator.body import RADAR_HEIGHT_M, placed
from mmpred_radar.simulator.movements import MOVEMENTS, Movement, Person
from mmpred_radar.simulator.radar import Radar
from mmpred_radar.simulator.surroundings import Surroundings
from tasks.data.raw import RawFile
from tasks.data.recordings import SPLITS, BaseReader, Segment

SPOTS_M = ((-0.8, 2.0), (0.8, 3.0))
"""The corners of the floor on which people stand for movements that keep to one spot."""
TURNED_DEG = 20
RADAR = Radar(empty_chance=0.02)


class Reader(BaseReader):
    period_s = 0.1
    radar_height_m = RADAR_HEIGHT_M
    always_marked = ("simulated",)
    download = None
    # Its bones are rigid, and it is scored on the people that it trains on.
    tuning = MappingProxyType(
        {
            "finish.rigidity": 1.0,
            "augment.motion": {"size": 0.02, "build": 0.0, "posture": 0.02, "stance": 0.01},
        }
    )

    def __init__(
        self,
        *,
        people: Size = 4,
        train_frames: Size = 120,
        eval_frames: Size = 60,
        seed: Count = 0,
        movements: Sequence[Movement] = MOVEMENTS,
    ) -> None:
        super().__init__()
        self.people, self.seed, self.movements = people, seed, list(dict.fromkeys(movements))
        self.frames = {"train": train_frames, "validation": eval_frames, "test": eval_frames}

    def segments(self, files: dict[str, RawFile]) -> Iterator[Segment]:
        for number in range(1, self.people + 1):
            rng = np.random.default_rng([self.seed, number])
            person = Person.random(rng)
            for movement, split in product(self.movements, SPLITS):
                # The first pose only gives the second its speed.
                poses = person.perform(movement, 1 + self.frames[split], self.period_s, rng)
                if movement != "walk":
                    turn_deg = rng.uniform(-TURNED_DEG, TURNED_DEG)
                    poses = placed(poses, rng.uniform(*SPOTS_M), turn_deg, RADAR.height_m)
                room = Surroundings().varied(poses, -RADAR.height_m, rng)
                yield Segment(
                    recording=f"person{number}/{movement}/{split}",
                    source="the simulator",
                    split=split,
                    first_frame=0,
                    clouds=RADAR.observe(poses, self.period_s, rng, room)[1:],
                    poses=poses[1:],
                    subject=f"person{number}",
                    action=movement,
                )
