"""People's windows as a model reads them. A frame is in many windows, and is cropped once."""

import numpy as np

from mmpred_models.clouds.windowing import pad
from mmpred_models.forecaster import Forecaster
from mmpred_radar.arrays import Array

Key = tuple[int, float]
"""A cloud's id, and its lift."""


class Crops:
    def __init__(self, forecaster: Forecaster) -> None:
        self.forecaster = forecaster
        self._last: dict[Key, tuple[Array, Array]] = {}
        """From the last call: each cloud, so that its id lasts, and its crop."""

    def of(self, windows: list[list[Array]], lifts_m: list[float]) -> Array:
        """(windows, frames, the model's points, 5). Each window is first raised by its lift."""
        lifted = list(zip(windows, lifts_m, strict=True))
        clouds = {(id(cloud), lift): cloud for window, lift in lifted for cloud in window}
        known = {key: self._last[key] for key in clouds.keys() & self._last.keys()}
        if new := [key for key in clouds if key not in known]:
            frames = pad([clouds[key] for key in new])
            frames[..., 2] += np.array([[lift] for _, lift in new], np.float32) * frames.any(-1)
            crops = zip(new, self.forecaster.crop(frames), strict=True)
            known |= {key: (clouds[key], crop) for key, crop in crops}
        self._last = known
        return np.array([[known[id(cloud), lift][1] for cloud in each] for each, lift in lifted])
