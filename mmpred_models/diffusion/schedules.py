"""Noise schedules. A sample at level t is signal[t] * clean + noise[t] * standard normal noise."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

LEVELS = 1000


class Schedule(NamedTuple):
    """Both tables are (levels + 1,). Level 0 is clean. They are constants to an exported graph."""

    signal: NDArray[np.floating]
    noise: NDArray[np.floating]

    @property
    def top(self) -> int:
        return len(self.signal) - 1

    def scales(self, level: Tensor | int, like: Tensor) -> tuple[Tensor | float, Tensor | float]:
        """The signal's and the noise's scale, shaped to multiply `like` (batch, ...)."""
        if isinstance(level, int):
            return float(self.signal[level]), float(self.noise[level])
        shape = (-1, *[1] * (like.ndim - 1))
        signal, noise = (
            torch.as_tensor(table, dtype=torch.float32, device=like.device)[level].view(shape)
            for table in self
        )
        return signal, noise

    def corrupt(self, clean: Tensor, noise: Tensor, level: Tensor | int) -> Tensor:
        signal_scale, noise_scale = self.scales(level, clean)
        return signal_scale * clean + noise_scale * noise


def _variance_preserving(kept: NDArray[np.floating]) -> Schedule:
    """`kept` is the signal's share of the variance, from level 1 on."""
    kept = np.array([1, *kept])
    return Schedule(np.sqrt(kept), np.sqrt(1 - kept))


def cosine(levels: int = LEVELS, largest_beta: float = 0.999) -> Schedule:
    """Nichol and Dhariwal's schedule, with s = 0.008."""
    progress = np.linspace(0, 1, levels + 1)
    kept = np.cos((progress + 0.008) / 1.008 * np.pi / 2) ** 2
    return _variance_preserving((kept[1:] / kept[:-1]).clip(min=1 - largest_beta).cumprod())


def linear(levels: int, first_beta: float, last_beta: float) -> Schedule:
    return _variance_preserving((1 - np.linspace(first_beta, last_beta, levels)).cumprod())


def square_root(levels: int) -> Schedule:
    """BeLFusion's. Its formula ends just below zero, where nothing of the signal is left."""
    return _variance_preserving((1 - np.sqrt(np.arange(1, levels + 1) / levels + 1e-4)).clip(1e-4))


def never_clean(levels: int) -> Schedule:
    """CoMusion's: even the lowest level is half noise, so the network cannot copy its input."""
    return _variance_preserving(np.cos(np.pi / 4 * (1 + np.arange(levels) / levels)) ** 2)


def straight() -> Schedule:
    """Flow matching's straight line from the sample to pure noise."""
    progress = np.linspace(0, 1, LEVELS + 1)
    return Schedule(1 - progress, progress)
