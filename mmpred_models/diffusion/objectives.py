"""What a denoising network is taught to output, and how to read that output."""

from abc import ABC, abstractmethod

import numpy as np
from torch import Tensor

from mmpred_models.diffusion.schedules import Schedule, cosine, straight


class Objective(ABC):
    def __init__(self, schedule: Schedule) -> None:
        self.schedule = schedule

    @abstractmethod
    def target(self, clean: Tensor, noise: Tensor) -> Tensor:
        """The right output for a sample made of `clean` and `noise`."""

    @abstractmethod
    def split(self, noisy: Tensor, output: Tensor, level: int) -> tuple[Tensor, Tensor]:
        """The clean sample and the noise that `output` implies."""

    def levels(self, steps: int, start: float) -> list[int]:
        """The `steps + 1` levels that sampling visits, from the share `start` of the way up."""
        return np.linspace(start * self.schedule.top, 0, steps + 1).round().astype(int).tolist()


class NoisePrediction(Objective):
    """DDPM's objective (Eq. 12)."""

    def target(self, clean: Tensor, noise: Tensor) -> Tensor:
        return noise

    def split(self, noisy: Tensor, output: Tensor, level: int) -> tuple[Tensor, Tensor]:
        signal_scale, noise_scale = self.schedule.scales(level, noisy)
        return (noisy - noise_scale * output) / signal_scale, output

    def levels(self, steps: int, start: float) -> list[int]:
        # The top levels hold almost no signal, and dividing by it would magnify every error.
        highest = max(1.0, 0.992 * start * self.schedule.top)
        return [*np.linspace(highest, min(2.0, highest), steps).round().astype(int).tolist(), 0]


class VelocityPrediction(Objective):
    """Flow matching. Its paths are nearly straight, so a few steps are enough."""

    def target(self, clean: Tensor, noise: Tensor) -> Tensor:
        return noise - clean

    def split(self, noisy: Tensor, output: Tensor, level: int) -> tuple[Tensor, Tensor]:
        signal_scale, noise_scale = self.schedule.scales(level, noisy)
        return noisy - noise_scale * output, noisy + signal_scale * output


class CleanPrediction(Objective):
    def target(self, clean: Tensor, noise: Tensor) -> Tensor:
        return clean

    def split(self, noisy: Tensor, output: Tensor, level: int) -> tuple[Tensor, Tensor]:
        signal_scale, noise_scale = self.schedule.scales(level, noisy)
        return output, (noisy - signal_scale * output) / noise_scale


def objective_named(name: str) -> Objective:
    return {"noise": NoisePrediction(cosine()), "velocity": VelocityPrediction(straight())}[name]
