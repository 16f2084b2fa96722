"""Operations on poses (..., joints, 3), in metres."""

import torch
from torch import Tensor
from torch.nn import functional as F

from mmpred_models.body.skeleton import Skeleton

LOSS_UNIT_M = 0.2
"""Brings a loss on poses to about one at the start of training."""


def from_pelvis(poses: Tensor) -> Tensor:
    return poses - poses[..., :1, :]


def without_pelvis(poses: Tensor) -> Tensor:
    return poses[..., 1:, :]


def with_pelvis(poses: Tensor) -> Tensor:
    return F.pad(poses, (0, 0, 1, 0))


def bone_vectors(poses: Tensor, skeleton: Skeleton) -> Tensor:
    """(..., joints - 1, 3): from each joint's parent to it."""
    return poses[..., 1:, :] - poses[..., list(skeleton.parents[1:]), :]


def bone_lengths(poses: Tensor, skeleton: Skeleton) -> Tensor:
    return bone_vectors(poses, skeleton).norm(dim=-1)


def from_bones(bones: Tensor, skeleton: Skeleton) -> Tensor:
    with torch.autocast(bones.device.type, enabled=False):
        return (bones.mT @ bones.new_tensor(skeleton.chains).T).mT.contiguous()


def with_bones(futures: Tensor, lengths: Tensor, skeleton: Skeleton, share: float = 1) -> Tensor:
    """Futures (batch, samples, ...), `share` of the way to the bone `lengths` (batch, bones)."""
    bones = bone_vectors(futures, skeleton)
    wanted = F.normalize(bones, dim=-1) * lengths[:, None, None, :, None]
    return from_bones(bones + share * (wanted - bones), skeleton)


def turned(poses: Tensor, angle: Tensor) -> Tensor:
    """Poses (batch, ..., 3), turned about the vertical by `angle` (batch,)."""
    angle, (x, y, z) = angle.view(-1, *[1] * (poses.ndim - 2)), poses.unbind(-1)
    return torch.stack(
        [x * angle.cos() - y * angle.sin(), x * angle.sin() + y * angle.cos(), z], -1
    )


def leftwards(poses: Tensor, skeleton: Skeleton) -> Tensor:
    """(..., 3): from the right hip and shoulder to the left ones."""
    sides = {"left_hip": 1, "left_shoulder": 1, "right_hip": -1, "right_shoulder": -1}
    signs = poses.new_tensor([sides.get(name, 0) for name in skeleton.joints])
    return (signs[:, None] * poses).sum(-2)


def facing(history: Tensor, skeleton: Skeleton) -> Tensor:
    """(batch,): the turn that puts the left side of each history's last pose towards +x."""
    left = leftwards(history[:, -1], skeleton)
    return -torch.atan2(left[:, 1], left[:, 0])


def other_side(motion: Tensor, skeleton: Skeleton) -> Tensor:
    """Motion (batch, frames, joints, 3) with the other leg leading. Each pose faces as it did."""
    left = F.normalize(leftwards(motion, skeleton) * motion.new_tensor([1, 1, 0]), dim=-1)
    left, exchanged = left[:, :, None], motion[:, :, skeleton.mirrored]
    return exchanged - 2 * (exchanged * left).sum(-1, keepdim=True) * left


def joint_error(estimate: Tensor, truth: Tensor) -> Tensor:
    """(...): the mean distance between matching joints, known as MPJPE."""
    return (estimate - truth).norm(dim=-1).mean(-1)


def nearer_side(history: Tensor, motion: Tensor, either: Tensor, skeleton: Skeleton) -> Tensor:
    """`motion`, or where `either` (batch,) allows, its `other_side` if that begins more like the
    estimated `history`."""
    sides = motion, other_side(motion, skeleton)
    own, other = (joint_error(history, each[:, : history.shape[1]]).mean(1) for each in sides)
    return sides[1].where((either & (other < own))[:, None, None, None], motion)


def pose_distance(estimate: Tensor, truth: Tensor) -> Tensor:
    """(...): the L2 norm of the flattened pose error, on which ADE and FDE are built."""
    return (estimate - truth).flatten(-2).norm(dim=-1)


def distances(futures: Tensor, truth: Tensor) -> Tensor:
    """Futures (windows, samples, frames, joints, 3) and the truth -> (windows, samples, frames)."""
    return pose_distance(futures, truth[:, None])


def ade(futures: Tensor, truth: Tensor) -> Tensor:
    """Average displacement error of the best sample."""
    return distances(futures, truth).mean(2).amin(1)


def mpjpe_mm(poses: Tensor, truth: Tensor) -> Tensor:
    """Mean per-joint position error of (windows, frames, joints, 3)."""
    return 1000 * joint_error(without_pelvis(poses), without_pelvis(truth)).mean(1)


def position_loss(estimate: Tensor, truth: Tensor, kind: str) -> Tensor:
    """The mean `distance`, which label glitches sway less, or the papers' `squared` error."""
    if kind == "distance":
        return joint_error(estimate, truth).mean() / LOSS_UNIT_M
    return F.mse_loss(estimate, truth) / LOSS_UNIT_M**2


def best_guess_loss(errors: Tensor) -> Tensor:
    """Errors (batch, guesses). The best guess learns most; the small mean keeps the rest alive."""
    return (errors.amin(1).mean() + 0.03 * errors.mean()) / (4 * LOSS_UNIT_M)
