"""Noise schedules. A sample at level t is signal[t] * clean + noise[t] * standard normal noise."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

LEVELS = 1000


class Schedule(NamedTuple):
    """Both tables are (levels + 1,). Level 0 is clean."""

    signal: Tensor
    noise: Tensor

    @property
    def top(self) -> int:
        return len(self.signal) - 1

    def scales(self, level: Tensor | int, like: Tensor) -> tuple[Tensor | float, Tensor | float]:
        """The signal's and the noise's scale, shaped to multiply `like` (batch, ...)."""
        if isinstance(level, int):
            return float(self.signal[level]), float(self.noise[level])
        shape = (-1, *[1] * (like.ndim - 1))
        signal, noise = (table.to(like.device)[level].view(shape) for table in self)
        return signal, noise

    def corrupt(self, clean: Tensor, noise: Tensor, level: Tensor | int) -> Tensor:
        signal_scale, noise_scale = self.scales(level, clean)
        return signal_scale * clean + noise_scale * noise


def _variance_preserving(betas: Tensor) -> Schedule:
    kept = torch.cat([torch.ones(1), (1 - betas).cumprod(0)])
    return Schedule(kept.sqrt().float(), (1 - kept).sqrt().float())


def cosine() -> Schedule:
    """Nichol and Dhariwal's schedule, with s = 0.008 and beta <= 0.999."""
    progress = torch.linspace(0, 1, LEVELS + 1, dtype=torch.float64)
    kept = torch.cos((progress + 0.008) / 1.008 * math.pi / 2).square()
    return _variance_preserving((1 - kept[1:] / kept[:-1]).clamp(max=0.999))


def linear(levels: int, first_beta: float, last_beta: float) -> Schedule:
    return _variance_preserving(torch.linspace(first_beta, last_beta, levels, dtype=torch.float64))


def straight() -> Schedule:
    """Flow matching's straight line from the sample to pure noise."""
    progress = torch.linspace(0, 1, LEVELS + 1)
    return Schedule(1 - progress, progress)
