"""TPR's pose regressor, f_pose: a coarse pose for each history frame."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from mmpred_models.body.poses import from_pelvis, nearer_side, position_loss
from mmpred_models.cloud_reader import CloudReader, EncoderSettings, Reads, TransformerSettings
from mmpred_models.clouds.centring import CloudInput
from mmpred_models.layers.transformer import mlp
from mmpred_models.settings.annotations import PositionLoss, Size, block
from mmpred_models.spec import DataSpec

TRUE_SIDE_WEIGHT = 0.15


class Coarse(NamedTuple):
    poses: Tensor
    """(batch, history frames, joints, 3)."""
    features: Tensor
    """(batch, history frames, joints, feature width)."""


def fuse(frames: Tensor, span: int) -> Tensor:
    """(batch, frames, ...) -> (batch * later frames, span, ...): each with those just before it."""
    return frames.unfold(1, span, 1).movedim(-1, 2).flatten(0, 1)


class PoseRegressor(nn.Module):
    """Reads the radar in one of two ways.

    `joints` is the paper's: each history frame is fused with its lead-in frames and read by joint
    tokens, on its own. `frames` reads the whole window once, with one token per frame.
    """

    recipe = block(
        epochs=26, batch=96, lr=0.008, weight_decay=0.1, validate_every=2, validation_windows=1000
    )
    mean_pose: Tensor

    def __init__(
        self,
        spec: DataSpec,
        *,
        points: Size = 256,
        reads: Reads = "frames",
        encoder: EncoderSettings = block(name="pointnet"),
        transformer: TransformerSettings = block(),
        feature_width: Size = 8,
        loss: PositionLoss = "distance",
    ) -> None:
        super().__init__()
        self.spec, self.fused, self.loss_name = spec, reads == "joints", loss
        self.feature_width = feature_width
        self.input = CloudInput(spec, points)
        self.reader = CloudReader(reads, spec.joints, encoder, transformer)
        width = self.reader.width
        if self.fused:
            self.features: nn.Module = mlp(width, width // 2, feature_width)
            self.head: nn.Module = mlp(feature_width, 64, 3)
        else:
            self.features = nn.Linear(width, spec.joints * feature_width)
            self.head = nn.Linear(feature_width, 3)
        self.register_buffer("mean_pose", torch.tensor(spec.source.mean_pose), persistent=False)

    def forward(self, clouds: Tensor) -> Coarse:
        spec = self.spec
        points, visible = self.input(clouds)
        if self.fused:
            span = spec.lead_in + 1
            tokens = self.reader(fuse(points, span), fuse(visible, span))
        else:
            tokens = self.reader(points, visible)[:, spec.lead_in :]
        features = self.features(tokens).view(len(clouds), spec.history, spec.joints, -1)
        return Coarse(
            from_pelvis(self.head(features).float()) * spec.sway_m + self.mean_pose, features
        )

    def loss(self, clouds: Tensor, history: Tensor, either_side: Tensor | None = None) -> Tensor:
        """Where `either_side` (batch,), a gait's mirror image is nearly as good as the gait.

        A radar seldom shows which leg leads, and the average of the two does not step at all.
        """
        poses = self(clouds).poses
        loss = position_loss(poses, history, self.loss_name)
        if either_side is None or not either_side.any():
            return loss
        nearer = nearer_side(poses.detach(), history, either_side, self.spec.skeleton)
        return loss.lerp(position_loss(poses, nearer, self.loss_name), 1 - TRUE_SIDE_WEIGHT)
