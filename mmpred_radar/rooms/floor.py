"""Where the floor is: by the radar's height or, if nobody gave that, by the people in view."""

from collections import deque
from statistics import median

import numpy as np

from mmpred_models.spec import Sensor
from mmpred_radar.captures.fitness import lift_m
from mmpred_radar.captures.radar import Radar

USUAL_RADAR_HEIGHT_M = 1.0
MIDDLE_M = 1.15
"""An upright person's moving points lie about this high above the floor."""
FEWEST, FEWEST_WALKING, MOST = 5, 20, 600
"""Heights, one for each moving person in each frame."""
TOLERANCE_M = 0.25
"""A model reads people as well from this much higher or lower."""
BELOW_M, ABOVE_M = 0.5, 0.75
"""Someone on the spot may be crouching, or moving only their arms, and so lie this far off."""
UPRIGHT_PERCENTILE = 90


class Floor:
    """Walkers are upright, so they decide. Until one comes, others' highest moments do."""

    def __init__(self, radar: Radar, sensor: Sensor) -> None:
        self._trained_m = USUAL_RADAR_HEIGHT_M if sensor.height_m is None else sensor.height_m
        self._learns = sensor.any_radar and radar.height_m is None
        self.z_m = -(self._trained_m if radar.height_m is None else radar.height_m)
        """From the radar."""
        self.lift_m = lift_m(radar, sensor.height_m)
        """Added to z, it shows the model the room from the height that it was trained for. It
        follows a guess at the floor only when that is far off, so a squat is not levelled away."""
        self._walkers: deque[float] = deque(maxlen=MOST)
        self._others: list[float] = []

    def learn(self, walkers_m: list[float], others_m: list[float]) -> None:
        """One frame's heights of the moving people's points, from the radar."""
        if not self._learns:
            return
        self._walkers.extend(walkers_m)
        if len(self._walkers) >= FEWEST_WALKING:
            self.z_m = median(self._walkers) - MIDDLE_M
        elif (walkers_m or others_m) and len(self._others) < MOST:
            self._others += walkers_m + others_m
            found = float(np.percentile(self._others, UPRIGHT_PERCENTILE)) - MIDDLE_M
            if len(self._others) >= FEWEST and not -BELOW_M < found - self.z_m < ABOVE_M:
                self.z_m = found
        if abs((needed_m := -self.z_m - self._trained_m) - self.lift_m) > TOLERANCE_M:
            self.lift_m = needed_m
