"""The scenes that a model is pretrained on: any movement, before any radar, in any room."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from mmpred_radar.arrays import Array
from mmpred_radar.motion.repertoire import Repertoire
from mmpred_radar.simulator.fitted import Fit
from mmpred_radar.simulator.radar import Radar
from mmpred_radar.tracking.windows import SURROUNDINGS_M
from tasks.data.staging import Area, observed

NEAR_THE_FITTED = Area(1.6, 2.4, 12.0, margin_m=0.6, facing_chance=0.85)
"""It sees only 3.35 m."""
NEAR, FAR = Area(1.3, 2.8, 30.0, 0.5, 0.65), Area(1.5, 5.0, 35.0, 0.6, 0.3)
NEAR_CHANCE, WALKING_NEAR_CHANCE, WALKING_FITTED_CHANCE = 0.65, 0.3, 0.08
HEIGHT_ERROR_M, HEIGHT_ERROR_CHANCE = 0.2, 0.6
"""Few users measure their radar's height, so it is estimated."""


@dataclass(frozen=True)
class Scenes:
    repertoire: Repertoire
    fit: Fit
    fitted_share: float
    period_s: float
    seed: int

    def _fitted(self, rng: np.random.Generator) -> Radar:
        """The radar that the simulator imitates best, set up a little differently each time."""
        radar = self.fit.radar
        return replace(
            radar,
            gain_db=rng.normal(radar.gain_db, 1.5),
            tilt_deg=rng.normal(radar.tilt_deg, 1.5),
            reflection=radar.reflection.varied(rng, 1.5),
        )

    def __call__(self, number: int) -> Iterator[tuple[str, list[Array], Array]]:
        """The kind, clouds and poses of each stretch in view. A number always gives one scene."""
        rng = np.random.default_rng([self.seed, number])
        kind, clip = self.repertoire.draw(rng)
        walking, misjudged_m = kind == "walking", 0.0
        if rng.random() < (
            min(WALKING_FITTED_CHANCE, self.fitted_share) if walking else self.fitted_share
        ):
            radar, area = self._fitted(rng), NEAR_THE_FITTED
        else:
            radar = self.fit.radar.varied(rng)
            area = NEAR if rng.random() < (WALKING_NEAR_CHANCE if walking else NEAR_CHANCE) else FAR
            misjudged_m = rng.normal(0, HEIGHT_ERROR_M) * (rng.random() < HEIGHT_ERROR_CHANCE)
        area = replace(area, facing_chance=0) if walking else area
        lift = np.array([0, 0, misjudged_m, 0, 0])
        for _, clouds, poses in observed(clip, self.period_s, radar, self.fit.room, area, rng):
            # As a room gives each person the points around their track.
            own = [
                cloud[np.abs(cloud[:, :2] - pelvis[:2]).max(1) <= SURROUNDINGS_M] + lift
                for cloud, pelvis in zip(clouds, poses[:, 0], strict=True)
            ]
            yield kind, own, poses + lift[:3]
