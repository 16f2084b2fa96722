"""What a spec records of its training windows' motion."""

import numpy as np
import pandas as pd
import torch

from mmpred_models.body.plausibility import ranges_of
from mmpred_models.body.poses import facing, turned
from mmpred_models.spec import DataSpec
from mmpred_radar.arrays import Array

MOTION_SAMPLE = 5000


def with_motion_measured(spec: DataSpec, poses: Array, starts: pd.Series) -> DataSpec:
    sample = starts.to_numpy()[:: len(starts) // MOTION_SAMPLE + 1, None]
    motion = torch.from_numpy(poses[sample + spec.radar_frames - 1 + np.arange(1 + spec.future)])
    now = motion[:, :1]
    now = turned(now, facing(now, spec.skeleton)) if spec.face_forward else now
    return spec.with_source(
        mean_pose=now.double().mean((0, 1)).tolist(),
        plausible=ranges_of(motion[:, 1:], spec.skeleton, spec.period_s).tolist(),
    )
