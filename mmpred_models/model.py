"""The whole model as one module: raw radar frames and noise in, futures out."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn

from mmpred_models.branches import Branches
from mmpred_models.core.clouds import crop_and_pad, someone_moves
from mmpred_models.core.errors import InputError, naming
from mmpred_models.core.registry import FORECASTERS, SAMPLERS, build
from mmpred_models.core.settings import Amount, Settings, Share, Size
from mmpred_models.core.spec import DataSpec
from mmpred_models.core.storage import DESCRIPTION, read_description, read_weights

FORMAT = 1
PARTS = ("pose", "refine", "fdm", "forecaster", "sampler")


@dataclass(frozen=True, kw_only=True)
class Sampling:
    steps: Size
    """For the whole noise schedule. Starting part of the way up takes that share of them."""
    completion: bool
    guess_spread: Amount
    """Stretches a sampler's guesses away from the central future: new windows err more than those
    that it learned from, and denoising draws guesses together."""
    guess_noise: Share
    """How far up the noise schedule the guesses start."""
    guess_temperature: Share
    """Scales the noise that the guesses get there."""


class Model(nn.Module):
    def __init__(self, description: Settings) -> None:
        super().__init__()
        self.description = description
        self.spec = spec = DataSpec.from_dict(description["spec"])
        self.sampling = Sampling(**description["sampling"])
        self.branches = Branches(spec, *(description[part] for part in ("pose", "refine", "fdm")))
        fdm = self.branches.fdm.shape if self.branches.fdm else None
        with naming("forecaster"):
            self.forecaster = build(FORECASTERS, description["forecaster"], spec, fdm)
        sampler = description["sampler"]
        with naming("sampler"):
            self.sampler = build(SAMPLERS, sampler, spec, fdm) if sampler else None
        self.start = self.sampling.guess_noise if sampler else 1.0
        self.steps = math.ceil(round(self.start * self.sampling.steps, 6))

    @classmethod
    def load(cls, folder: Path) -> Self:
        description = read_description(folder)
        version = description.get("format") if isinstance(description, dict) else None
        if not isinstance(version, int):
            raise InputError(f"{folder} is not an exported model. A run exports to data/model.")
        if version > FORMAT:
            raise InputError(
                f"{folder} has model format {version}, and this mmpred reads up to {FORMAT}. "
                "Upgrade mmpred."
            )
        try:
            # Initial weights are random, and loading should not disturb the caller's generator.
            with torch.random.fork_rng(devices=[]):
                model = cls(description)
        except (KeyError, TypeError, ValueError, AttributeError, RuntimeError) as error:
            raise InputError(f"{folder / DESCRIPTION} is damaged: {error!r}") from error
        read_weights(folder, model)
        return model

    def parts(self) -> dict[str, nn.Module]:
        """The networks that this variant has, by the name of the stage that trains each."""
        named = dict(self.branches.named_children()) | dict(self.named_children())
        return {name: part for name, part in named.items() if name in PARTS}

    def noise_shape(self, samples: int) -> tuple[int, ...]:
        return self.forecaster.noise_shape(samples, self.steps, self.sampling.completion)

    def forward(self, radar: Tensor, noise: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Radar (batch, frames, points, 5) and noise of `noise_shape` -> a `Forecast`'s fields."""
        clouds = crop_and_pad(radar, self.spec.points, self.spec.crop_m)
        evidence = self.branches(clouds)
        samples, sampling = noise.shape[1], self.sampling
        condition = self.forecaster.condition(evidence)
        if self.sampler:
            centre = self.forecaster.centre(condition, self.sampler.centre_steps)
            guesses, weights = self.sampler(evidence, centre, samples)
            guesses = centre + sampling.guess_spread * (guesses - centre)
            noise = sampling.guess_temperature * noise
        else:
            guesses = None
            weights = torch.full((len(radar), samples), 1 / samples, device=radar.device)
        futures = self.forecaster.sample(
            condition, noise, self.steps, sampling.completion, guesses, self.start
        )
        return futures, evidence.history, weights, someone_moves(clouds)
