"""A PointNet that pools each frame into one token: the fast default."""

import torch
from torch import Tensor, nn

from mmpred_models.core.layers import mlp
from mmpred_models.core.points import POINT_COLUMNS
from mmpred_models.core.settings import Size
from mmpred_models.encoders import Tokens

FIRST_LAYER_GAIN = (6.0, 10.0, 4.0, 3.0, 2.0)
"""Per channel. Range is a radar's sharpest axis, so its waves start the shortest."""


class Encoder(nn.Module):
    gain: Tensor

    def __init__(self, *, waves: Size, pooled: Size, width: Size) -> None:
        super().__init__()
        self.width = width
        self.register_buffer("gain", torch.tensor(FIRST_LAYER_GAIN), persistent=False)
        self.phase = nn.Linear(len(POINT_COLUMNS), waves)
        self.mix = nn.Linear(waves, pooled)
        # Pooled features share a large offset, which slows learning until it is removed.
        self.norm = nn.BatchNorm1d(2 * pooled)
        self.frame = mlp(2 * pooled, width, width)

    def forward(self, points: Tensor, visible: Tensor) -> Tokens:
        visible = visible[..., None]
        # Sines resolve centimetres in far fewer training steps than a ReLU layer does.
        features = self.mix(self.phase(points * self.gain).sin()).relu_()
        features = features * visible.to(features.dtype)
        pooled = torch.cat([features.amax(2), features.sum(2)], -1)
        pooled = self.norm(pooled.flatten(0, 1).float()).view_as(pooled)
        centroid = points[..., :3].sum(2) / visible.sum(2).clamp(min=1)
        frame = torch.arange(points.shape[1], device=points.device)
        return Tokens(self.frame(pooled), centroid, frame, None)
