"""One offset from the labels' origin to the radar's, so that places are the radar's."""

import numpy as np

from mmpred_models.spec import Sensor
from mmpred_radar.arrays import Array
from mmpred_radar.motion.bodies import ANKLE_HEIGHT_M
from tasks.data.alignment import spatial_offset

SAMPLED_WINDOWS = 2000


def offset_rows(training_windows: int) -> slice:
    """Which training windows give their first frame to the estimate."""
    return slice(None, None, training_windows // SAMPLED_WINDOWS + 1)


def label_offset(clouds: Array, poses: Array, marks: list[str], sensor: Sensor) -> Array:
    """(3,): what to add to the labels. Those of simulated data are from the radar already."""
    if "simulated" in marks or (found := spatial_offset(list(clouds), poses)) is None:
        return np.zeros(3, np.float32)
    if sensor.any_radar and sensor.height_m is not None:
        # Echoes come mostly from the upper body. Simulated people stand on the true floor.
        found[2] = ANKLE_HEIGHT_M - sensor.height_m - np.median(poses[..., 2].min(1))
    return found.astype(np.float32)
