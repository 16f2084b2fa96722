"""The paper's refiner (after mmDiff): a few diffusion steps that start at the coarse pose."""

from collections.abc import Callable, Sequence
from typing import Annotated, Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mmpred_models.body.poses import bone_lengths, from_pelvis
from mmpred_models.clouds.centring import CloudInput
from mmpred_models.diffusion.objectives import NoisePrediction
from mmpred_models.diffusion.sampling import ddim, denoiser
from mmpred_models.diffusion.schedules import linear
from mmpred_models.layers.transformer import mlp, sinusoid, zero_linear
from mmpred_models.refiners import BaseRefiner
from mmpred_models.settings.annotations import Between, Count, Dropout, Positive, Size
from mmpred_models.spec import DataSpec
from mmpred_models.tpr.conditions import LocalCondition, MotionCondition, recent
from mmpred_models.tpr.graph import GraphBlock, GraphConv
from mmpred_models.tpr.pose import Coarse, PoseRegressor, fuse

OBJECTIVE = NoisePrediction(linear(51, 1e-4, 1e-3))
LIMB_LOSS_WEIGHT = 10.0


class Context(NamedTuple):
    """Everything that stays the same from step to step, for each of (batch * frames) poses."""

    coarse: Tensor
    joints: Tensor
    limbs: Tensor
    local: Callable[[Tensor], Tensor] | None


class Refiner(BaseRefiner):
    """With `residual`, what diffuses is the coarse pose's error rather than the pose.

    A small network then only has to correct the coarse pose, not to redraw it.
    """

    def __init__(
        self,
        spec: DataSpec,
        pose: PoseRegressor,
        *,
        width: Size = 16,
        blocks: Size = 1,
        heads: Count = 0,
        memory: Size = 3,
        limbs_from: Literal["poses", "features"] = "poses",
        limb_hidden: Size = 64,
        local_points: Count = 0,
        near_m: Positive = 0.2,
        levels: Sequence[Annotated[int, Between(1, 51)]] = (21, 16, 11, 6, 1),
        residual: bool = True,
        dropout: Dropout = 0.0,
    ) -> None:
        super().__init__()
        self.levels = [*sorted(set(levels), reverse=True), 0]
        self.spec, self.width, self.memory = spec, width, memory
        self.residual, self.limbs_from_poses = residual, limbs_from == "poses"
        skeleton, bones, feature_width = spec.skeleton, spec.joints - 1, pose.feature_width
        self.radar = GraphConv(skeleton, feature_width, width)
        self.motion = MotionCondition(spec, width)
        self.input = CloudInput(spec, pose.input.points)
        self.local = (
            LocalCondition(local_points, width, heads or 1, near_m) if local_points else None
        )
        limb_inputs = spec.joints * (3 * memory if self.limbs_from_poses else feature_width)
        self.limbs = nn.Sequential(nn.LayerNorm(limb_inputs), mlp(limb_inputs, limb_hidden, bones))
        self.embed_limbs = mlp(bones, 4 * width, 4 * width)
        self.embed_level = mlp(width, 4 * width, 4 * width)
        self.to_blocks = nn.Linear(4 * width, blocks * width)
        self.embed = GraphConv(skeleton, 3, width)
        self.blocks = nn.ModuleList(
            GraphBlock(skeleton, width, heads, dropout) for _ in range(blocks)
        )
        self.head = GraphConv(skeleton, width, 3)
        self.head.mix = zero_linear(3 * width, 3)

    def _context(self, coarse: Coarse, clouds: Tensor) -> Context:
        previous, features = recent(coarse.poses, self.memory), coarse.features.flatten(0, 1)
        joints = self.radar(features) + self.motion(previous / self.spec.sway_m)
        limbs = self.spec.sway_m * self.limbs(
            (previous if self.limbs_from_poses else features).flatten(1)
        )
        return Context(coarse.poses.flatten(0, 1), joints, limbs, self._local(clouds))

    def _local(self, clouds: Tensor) -> Callable[[Tensor], Tensor] | None:
        if (local := self.local) is None:
            return None
        span = self.spec.lead_in + 1
        points, visible = (fuse(part, span).flatten(1, 2) for part in self.input(clouds))
        return lambda poses: local(poses, points, visible)

    def _block_conditions(self, context: Context, level: Tensor) -> Tensor:
        """Levels (..., poses or 1) -> (..., poses, blocks, joints, width)."""
        shared = self.embed_level(sinusoid(level, self.width)) + self.embed_limbs(context.limbs)
        per_block = self.to_blocks(F.silu(shared)).unflatten(-1, (-1, 1, self.width))
        return per_block + context.joints[:, None]

    def _predict_noise(self, noisy: Tensor, context: Context, conditions: Tensor) -> Tensor:
        tokens = self.embed(noisy / self.spec.sway_m) + context.joints
        if context.local:
            local = context.local(self._to_pose(noisy, context))
            tokens, conditions = tokens + local, conditions + local[:, None]
        for layer, condition in zip(self.blocks, conditions.unbind(1), strict=True):
            tokens = layer(tokens, condition)
        return self.head(tokens).float()

    def _to_sample(self, poses: Tensor, context: Context) -> Tensor:
        return (poses - context.coarse) / self.spec.sway_m if self.residual else poses

    def _to_pose(self, sample: Tensor, context: Context) -> Tensor:
        return context.coarse + sample * self.spec.sway_m if self.residual else sample

    def forward(self, coarse: Coarse, clouds: Tensor) -> Tensor:
        """The refined history, (batch, history frames, joints, 3)."""
        context = self._context(coarse, clouds)
        levels = torch.tensor(self.levels[:-1], device=clouds.device)[:, None]
        conditions = dict(zip(self.levels, self._block_conditions(context, levels), strict=False))
        denoise = denoiser(
            lambda noisy, level: self._predict_noise(noisy, context, conditions[level]), OBJECTIVE
        )
        start = self._to_sample(context.coarse, context)
        refined = self._to_pose(ddim(denoise, start, OBJECTIVE.schedule, self.levels), context)
        return from_pelvis(refined).view_as(coarse.poses)

    def loss(self, coarse: Coarse, clouds: Tensor, history: Tensor) -> Tensor:
        context, truth = self._context(coarse, clouds), history.flatten(0, 1)
        level = torch.randint(OBJECTIVE.schedule.top, (len(truth),), device=truth.device) + 1
        noise = torch.randn_like(truth)
        noisy = OBJECTIVE.schedule.corrupt(self._to_sample(truth, context), noise, level)
        predicted = self._predict_noise(noisy, context, self._block_conditions(context, level))
        limb_error = (context.limbs - bone_lengths(truth, self.spec.skeleton)).abs().sum(1)
        return ((predicted - noise).square().sum((1, 2)) + LIMB_LOSS_WEIGHT * limb_error).mean()
