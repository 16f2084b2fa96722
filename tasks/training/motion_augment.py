"""What varies a forecaster's or sampler's examples after encoding: its block's `augment`."""

from dataclasses import dataclass

import torch
from torch import Tensor

from mmpred_models.body.poses import with_pelvis, without_pelvis
from mmpred_models.evidence import Evidence, Example
from mmpred_models.settings.annotations import Amount, Positive

SIMILAR_WINDOWS = 4
COMPARED_FRAME_STEP = 3


def _gaps(ours: Tensor, theirs: Tensor) -> Tensor:
    """(ours, theirs): the distance between each two motions."""
    with torch.autocast(ours.device.type, enabled=False):
        return torch.cdist(ours.flatten(1), theirs.flatten(1))


@dataclass(frozen=True, kw_only=True)
class MotionAugment:
    history_noise_m: Amount = 0.0
    """TPR is better on its training windows than on new ones, so it must not be trusted."""
    stray: Amount = 0.0
    """Each future moves towards or away from a similar one, by a share with this spread, as another
    repetition might have gone. The branches half remember a window, so its own is too easy."""
    similar_m: Positive = 0.4
    """Windows whose last poses lie this near lend each other their futures, as `others`."""

    def _noisy(self, evidence: Evidence) -> Evidence:
        joints = without_pelvis(evidence.history)
        level = 2 * self.history_noise_m * torch.rand_like(joints[:, :1, :1, :1])
        history = with_pelvis(joints + level * torch.randn_like(joints))
        return evidence._replace(history=history, anchor=evidence.history)

    def _strayed(self, future: Tensor, pool: Tensor) -> Tensor:
        gaps = _gaps(future[:, ::COMPARED_FRAME_STEP], pool[:, ::COMPARED_FRAME_STEP])
        nearest = gaps.topk(min(SIMILAR_WINDOWS, len(pool)), largest=False).indices
        chosen = nearest.gather(1, torch.randint_like(nearest[:, :1], nearest.shape[1]))[:, 0]
        return future.lerp(pool[chosen], self.stray * torch.randn_like(future[:, :1, :1, :1]))

    def _others(self, example: Example, pool: Example) -> Tensor:
        gaps = _gaps(example.history[:, -1], pool.history[:, -1])
        similar = gaps <= gaps.amin(1, keepdim=True).clamp(min=self.similar_m)
        return pool.future[similar.float().multinomial(SIMILAR_WINDOWS, replacement=True)]

    def __call__(
        self, example: Example, pool: Example, with_others: bool, recorded: Tensor | None = None
    ) -> Example:
        """`pool` is a sample of the training windows. Only those that are `recorded` (batch,)
        stray: the simulated library is too large to remember."""
        if self.history_noise_m:
            example = example._replace(evidence=self._noisy(example.evidence))
        if self.stray:
            future, rows = example.future.clone(), slice(None) if recorded is None else recorded
            future[rows] = self._strayed(future[rows], pool.future)
            example = example._replace(future=future)
        return example._replace(others=self._others(example, pool)) if with_others else example
