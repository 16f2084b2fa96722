"""People's windows as a model reads them. A frame is in many windows, and is cropped once."""

import numpy as np

from mmpred_models.clouds.windowing import pad
from mmpred_models.forecaster import Forecaster
from mmpred_radar.arrays import Array


class Crops:
    def __init__(self, forecaster: Forecaster, lift_m: float) -> None:
        self.forecaster, self.lift_m = forecaster, lift_m
        self._last: dict[int, tuple[Array, Array]] = {}
        """By each cloud's id, from the last call: the cloud, so that its id lasts, and its crop."""

    def of(self, windows: list[list[Array]]) -> Array:
        """(windows, frames, the model's points, 5)."""
        clouds = {id(cloud): cloud for window in windows for cloud in window}
        known = {key: self._last[key] for key in clouds.keys() & self._last.keys()}
        if new := [cloud for key, cloud in clouds.items() if key not in known]:
            frames = pad(new)
            # The model is shown the room from the height of the radar that it was trained on.
            frames[..., 2] += self.lift_m * frames.any(-1)
            crops = zip(new, self.forecaster.crop(frames), strict=True)
            known |= {id(cloud): (cloud, crop) for cloud, crop in crops}
        self._last = known
        return np.array([[known[id(cloud)][1] for cloud in window] for window in windows])
