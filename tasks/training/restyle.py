"""Random changes to who moves, and how: the training people become strangers."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from mmpred_models.core.clouds import is_point
from mmpred_models.core.poses import bone_vectors, from_bones, turned, with_bone_lengths
from mmpred_models.core.settings import Amount, Share
from mmpred_models.core.skeleton import Skeleton
from mmpred_models.core.spec import DataSpec

USUAL_RADAR_HEIGHT_M = 1.0
LARGEST_DRAW = 2.5


def _draws(chosen: Tensor, *shape: int) -> Tensor:
    """Standard normal for the chosen windows, and zero for the others."""
    normal = torch.randn(len(chosen), *shape).clamp(-LARGEST_DRAW, LARGEST_DRAW).to(chosen.device)
    return normal * chosen.view(-1, *[1] * len(shape))


@dataclass(frozen=True, kw_only=True)
class Restyle:
    """Each amount is the spread of a relative change, drawn anew for each window."""

    share: Share
    """Of the windows. The rest stay as they were recorded."""
    mirror: bool
    turn: bool
    """To face any way. Only without radar, which sees a body's near side alone."""
    tempo: Share
    tempo_change: Share
    """From now to the end of the future."""
    step_m: Amount
    """Along the floor. Otherwise the place where someone stood would tell who they are."""
    size: Share
    """Of the body and its cloud together."""
    build: Share
    """Of the whole skeleton and of each bone. A sparse cloud does not show these, so they change
    the poses alone, which teaches a model to allow for them. So do the next two."""
    stance: Share
    """Of each bone's direction, in radians."""
    reach: Share
    """Of how far the bones swing."""

    def choose(self, windows: int) -> Tensor:
        return torch.rand(windows) < self.share

    def times(self, chosen: Tensor, spec: DataSpec) -> Tensor:
        """(windows, frames): when to take each frame, counted from the window's first."""
        now = spec.radar_frames - 1
        ahead = torch.arange(spec.radar_frames + spec.future) - now
        speeding = self.tempo_change * _draws(chosen, 1) * ahead.clamp(min=0) ** 2 / spec.future
        return now + ahead * (self.tempo * _draws(chosen, 1)).exp() + speeding

    def _rebuilt(self, chosen: Tensor, motion: Tensor, skeleton: Skeleton) -> Tensor:
        bones, count = bone_vectors(motion, skeleton), len(skeleton.bones)
        each = _draws(chosen, 1, count)
        alike = (each + each[..., [twin - 1 for twin in skeleton.mirrored[1:]]]) / math.sqrt(2)
        lengths = bones.norm(dim=-1) * (self.build * (alike + _draws(chosen, 1, 1))).exp()
        bones = bones + self.reach * _draws(chosen, 1, 1, 1) * (bones - bones.mean(1, keepdim=True))
        axes = self.stance * _draws(chosen, 1, count, 3)
        bones = bones + torch.linalg.cross(axes.expand_as(bones), bones)
        return with_bone_lengths(from_bones(bones, skeleton), lengths, skeleton)

    def __call__(
        self, chosen: Tensor, clouds: Tensor | None, motion: Tensor, spec: DataSpec
    ) -> tuple[Tensor | None, Tensor]:
        """Clouds (batch, frames, points, 5) and motion (batch, frames, joints, 3), together."""
        chosen = chosen.to(motion.device)
        mirrored = (self.mirror * _draws(chosen, 1, 1, 1)) > 0
        scale = (self.size * _draws(chosen, 1, 1, 1)).exp()
        scale = scale * torch.where(mirrored, motion.new_tensor([-1, 1, 1]), 1)
        motion = self._rebuilt(chosen, motion, spec.skeleton)
        motion = scale * torch.where(mirrored, motion[:, :, spec.skeleton.mirrored], motion)
        if clouds is None:
            angle = self.turn * math.tau * torch.rand(len(chosen), device=chosen.device) * chosen
            return None, turned(motion, angle)
        # A body grows from the floor. It is mirrored in the radar's axis, as the radar's grid is.
        feet = clouds.new_tensor([0, spec.home[1], -(spec.radar_height_m or USUAL_RADAR_HEIGHT_M)])
        step = F.pad(self.step_m * _draws(chosen, 1, 1, 2), (0, 1))
        xyz = (feet + step + scale * (clouds[..., :3] - feet)) * is_point(clouds)[..., None]
        return torch.cat([xyz, clouds[..., 3:]], -1), motion
