"""Operations on poses (..., joints, 3), in metres."""

from torch import Tensor
from torch.nn import functional as F

from mmpred_models.core.skeleton import Skeleton

SWAY_M = 0.2
"""About how far a joint strays from its mean position: the unit of the networks' pose outputs."""


def from_pelvis(poses: Tensor) -> Tensor:
    return poses - poses[..., :1, :]


def without_pelvis(poses: Tensor) -> Tensor:
    return poses[..., 1:, :]


def with_pelvis(poses: Tensor) -> Tensor:
    return F.pad(poses, (0, 0, 1, 0))


def bone_lengths(poses: Tensor, skeleton: Skeleton) -> Tensor:
    """(..., joints - 1): the distance from each joint to its parent."""
    return (poses[..., 1:, :] - poses[..., list(skeleton.parents[1:]), :]).norm(dim=-1)


def joint_error(estimate: Tensor, truth: Tensor) -> Tensor:
    """(...): the mean distance between matching joints, known as MPJPE."""
    return (estimate - truth).norm(dim=-1).mean(-1)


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
        return joint_error(estimate, truth).mean() / SWAY_M
    return F.mse_loss(estimate, truth) / SWAY_M**2


def best_guess_loss(errors: Tensor) -> Tensor:
    """Errors (batch, guesses). The best guess learns most; the small mean keeps the rest alive."""
    return (errors.amin(1).mean() + 0.03 * errors.mean()) / (4 * SWAY_M)
