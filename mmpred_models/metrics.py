"""The paper's metrics. Each gives one value per window.

Futures are (windows, samples, frames, joints, 3) and the truth is (windows, frames, joints, 3), in
metres from the pelvis. The pelvis itself has no error, so it changes only the per-joint means,
which leave it out. ADE and MPJPE live in `core`, because training chooses checkpoints by them.
"""

import torch
from torch import Tensor

from mmpred_models.body.poses import ade, bone_lengths, distances, mpjpe_mm
from mmpred_models.body.skeleton import Skeleton

__all__ = [
    "Multimodal",
    "ade",
    "apd",
    "energy_score",
    "fde",
    "limb_error",
    "limb_jitter",
    "mpjpe_mm",
]

SIMILAR_POSE_M = 0.5
DISTANCES_AT_ONCE = 2**18
"""Few enough to stay in a processor's cache."""


def fde(futures: Tensor, truth: Tensor) -> Tensor:
    """Final displacement error of the best sample, which need not be ADE's."""
    return distances(futures, truth)[..., -1].amin(1)


def apd(futures: Tensor, counted: Tensor | None = None) -> Tensor:
    """Average pairwise distance between the `counted` whole futures; zero for fewer than two."""
    flat = futures.flatten(2).double()
    counted = flat.new_ones(flat.shape[:2]) if counted is None else counted.double()
    total = torch.einsum("wa,wab,wb->w", counted, torch.cdist(flat, flat), counted)
    return (total / (counted.sum(1) * (counted.sum(1) - 1)).clamp(min=1)).float()


def energy_score(futures: Tensor, weights: Tensor, truth: Tensor) -> Tensor:
    """A proper score of the weighted futures at each frame, averaged. For one future it is ADE."""
    by_frame = futures.flatten(3).transpose(1, 2).double()
    apart = torch.cdist(by_frame, by_frame).mean(1).float()
    error = (weights * distances(futures, truth).mean(2)).sum(1)
    return error - torch.einsum("wa,wab,wb->w", weights, apart, weights) / 2


def limb_error(futures: Tensor, truth: Tensor, skeleton: Skeleton) -> Tensor:
    """Percent by which bones differ from their true length."""
    true_lengths = bone_lengths(truth, skeleton)[:, None]
    gap = (bone_lengths(futures, skeleton) - true_lengths).abs()
    return 100 * (gap / (true_lengths + 1e-6)).mean((1, 2, 3))


def limb_jitter(futures: Tensor, skeleton: Skeleton) -> Tensor:
    """Percent by which bones change length from one frame to the next."""
    lengths = bone_lengths(futures, skeleton)
    return 100 * (lengths.diff(dim=2).abs() / (lengths[:, :, :-1] + 1e-6)).mean((1, 2, 3))


class Multimodal:
    """MMADE and MMFDE: ADE and FDE against every window whose true last pose is similar.

    Every similar pair counts, so all that does not depend on the forecast is worked out once.
    """

    def __init__(self, all_last_poses: Tensor, all_truth: Tensor) -> None:
        self.last = _as_columns(all_last_poses.flatten(1).double()).T.contiguous()
        # Distances by matrix products are precise only near the origin.
        self.origin = all_last_poses.mean(0)
        self.truth = _as_columns((all_truth - self.origin).flatten(2))

    def __call__(self, futures: Tensor, last_poses: Tensor) -> tuple[Tensor, Tensor]:
        """Of a few windows, best neighbours: each is compared with all that any is similar to."""
        similar = _as_rows(last_poses.flatten(1).double()) @ self.last < SIMILAR_POSE_M**2
        windows, samples, frames = futures.shape[:3]
        rows = _as_rows((futures - self.origin).flatten(3).flatten(0, 1).transpose(0, 1))
        totals = futures.new_zeros(2, windows)
        at_once = max(1, DISTANCES_AT_ONCE // (windows * samples * frames))
        for others in similar.any(0).nonzero()[:, 0].split(at_once):
            squares = rows @ self.truth.index_select(0, others).permute(1, 2, 0)
            gaps = squares.clamp_(min=0).sqrt_().unflatten(1, (windows, samples))
            errors = torch.stack([gaps.mean(0), gaps[-1]]).amin(2)
            totals += (errors * similar[:, others]).sum(2)
        mmade, mmfde = totals / similar.sum(1).clamp(min=1)
        return mmade, mmfde


def _as_rows(points: Tensor) -> Tensor:
    """The product of these with `_as_columns` of other points is their squared distance."""
    squares = points.square().sum(-1, keepdim=True)
    return torch.cat([-2 * points, squares, torch.ones_like(squares)], -1)


def _as_columns(points: Tensor) -> Tensor:
    squares = points.square().sum(-1, keepdim=True)
    return torch.cat([points, torch.ones_like(squares), squares], -1)
