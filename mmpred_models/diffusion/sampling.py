"""Samplers: plain functions over a denoising callable."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from torch import Tensor

from mmpred_models.diffusion.objectives import Objective
from mmpred_models.diffusion.schedules import Schedule

Denoiser = Callable[[Tensor, int], tuple[Tensor, Tensor]]
"""(noisy sample, level) -> (clean estimate, noise estimate)."""


def denoiser(network: Callable[[Tensor, int], Tensor], objective: Objective) -> Denoiser:
    return lambda noisy, level: objective.split(noisy, network(noisy, level), level)


def ddim(denoise: Denoiser, sample: Tensor, schedule: Schedule, levels: Sequence[int]) -> Tensor:
    """Deterministic DDIM down `levels`. On a straight schedule this is Euler's method."""
    for level, next_level in pairwise(levels):
        sample = schedule.corrupt(*denoise(sample, level), next_level)
    return sample


def ancestral(denoise: Denoiser, schedule: Schedule, noises: Tensor) -> Tensor:
    """DDPM's sampler, through every level. `noises` has a draw for each: the first is the start."""
    sample = noises[0]
    for level, fresh in zip(range(schedule.top, 1, -1), noises[1:], strict=True):
        clean, noise = denoise(sample, level)
        beta = 1 - (schedule.signal[level] / schedule.signal[level - 1]) ** 2
        # The share of the next level's noise variance that is drawn anew.
        renewed = min(1.0, float(beta / schedule.noise[level] ** 2))
        noise = (1 - renewed) ** 0.5 * noise + renewed**0.5 * fresh
        sample = schedule.corrupt(clean, noise, level - 1)
    return denoise(sample, 1)[0]


def inpainting(
    denoise: Denoiser,
    known: Tensor,
    merge: Callable[[Tensor, Tensor], Tensor],
    schedule: Schedule,
    noises: Iterator[Tensor],
) -> Denoiser:
    """Before each step, `merge` a freshly noised copy of `known` into the sample (Eq. 14, 15)."""
    return lambda noisy, level: denoise(
        merge(schedule.corrupt(known, next(noises), level), noisy), level
    )
