"""Diffusion over the DCT of a whole window, history and future together."""

from functools import partial
from typing import Annotated, Literal

import torch
from torch import Tensor

from mmpred_models.body.poses import with_pelvis, without_pelvis
from mmpred_models.diffusion.objectives import objective_named
from mmpred_models.evidence import Evidence, Example
from mmpred_models.forecasting.base import BaseForecaster, Futures
from mmpred_models.forecasting.fusion import Fusion
from mmpred_models.forecasting.noise import Noise
from mmpred_models.forecasting.reverse import Denoising, Inpaint, Plan, generate
from mmpred_models.layers.dct import over_time
from mmpred_models.layers.film import FreeU
from mmpred_models.layers.transformer import mlp, sinusoid
from mmpred_models.settings.annotations import Dropout, KeywordsOf, Positive, Settings, Share, Size
from mmpred_models.spec import DataSpec


class MotionDiffusion(BaseForecaster):
    """A subclass supplies the backbone, as `predict`.

    Samples are (batch, samples, rows, joints - 1, 3). With `normalise`, a sample is the departure
    from an `origin`, with each DCT row at unit spread. That is the history and then its last pose,
    or with `still` the last pose throughout, which leaves the history in the sample for inpainting.
    Without `normalise` a sample is the DCT itself, in metres, as in the papers.
    """

    reads_fdm = True
    row_scale: Tensor

    def __init__(
        self,
        spec: DataSpec,
        fusion: Fusion,
        *,
        objective: Literal["noise", "velocity"] = "velocity",
        normalise: bool = True,
        origin: Literal["last_pose", "still"] = "last_pose",
        condition_dropout: Dropout = 0.0,
    ) -> None:
        super().__init__(spec)
        self.fusion, self.dct, self.objective = fusion, fusion.dct, objective_named(objective)
        self.origin, self.condition_dropout = origin if normalise else None, condition_dropout
        self.embed_level = mlp(fusion.width, fusion.width, fusion.width)
        self.register_buffer("row_scale", torch.ones(len(self.dct.basis), 1, 1))
        MotionDiffusion.configure(self, **self.usual_plan)

    def configure(
        self,
        *,
        steps: Size = 5,
        inpaint: Inpaint = "never",
        unconditioned: Share = 0.0,
        freeu_backbone: Positive = 1.0,
        freeu_skip: Share = 1.0,
    ) -> None:
        if unconditioned and inpaint == "never":
            raise ValueError("unconditioned samples would know nothing of the past: set inpaint")
        shape = len(self.row_scale), self.spec.joints - 1, 3
        self.plan = Plan(
            shape, self.fusion.groups * self.fusion.width, steps, inpaint, unconditioned
        )
        self.freeu, self.noise_layout = FreeU(freeu_backbone, freeu_skip), self.plan.noise_layout

    def predict(self, noisy: Tensor, condition: Tensor, late: Tensor | None) -> Tensor:
        """The objective's output for `noisy`, given (batch, samples or 1, groups, width).

        `late` samples join before the last block, and each gets an output of its own.
        """
        raise NotImplementedError

    def _held(self, evidence: Evidence) -> Tensor:
        return self.dct.padded(without_pelvis(evidence.steady))[:, None]

    def _origin(self, evidence: Evidence) -> Tensor:
        if self.origin == "still":
            return self.dct.padded(without_pelvis(evidence.steady[:, -1:]))[:, None]
        return self._held(evidence) if self.origin else evidence.history.new_zeros(())

    def _to_sample(self, motion: Tensor, origin: Tensor) -> Tensor:
        return (self.dct(without_pelvis(motion)) - origin) / self.row_scale

    def _clean(self, example: Example) -> Tensor:
        return self._to_sample(example.motion[:, None], self._origin(example.evidence))

    def _at_level(
        self, noisy: Tensor, level: Tensor | int, condition: Tensor, late: Tensor | None = None
    ) -> Tensor:
        level = torch.as_tensor(level, device=noisy.device).view(-1)
        embedding = self.embed_level(sinusoid(level, self.fusion.width))[:, None, None]
        return self.predict(noisy, condition + embedding, late).float()

    def prepare(self, example: Example) -> None:
        if self.origin:
            spread = self._clean(example).square().mean((0, 1, 3, 4)).sqrt()
            self.row_scale *= spread.clamp(min=1e-2 * spread.max()).clamp(min=1e-4)[:, None, None]

    def _training_condition(self, evidence: Evidence, level: Tensor) -> Tensor:
        return self.fusion(evidence, self.fusion.spectrum(evidence))

    def loss(self, example: Example) -> Tensor:
        schedule, clean = self.objective.schedule, self._clean(example)
        noise = torch.randn_like(clean)
        level = torch.randint(schedule.top, (len(clean),), device=clean.device) + 1
        kept = torch.rand(len(clean), 1, 1, 1, device=clean.device) >= self.condition_dropout
        condition = self._training_condition(example.evidence, level) * kept
        output = self._at_level(schedule.corrupt(clean, noise, level), level, condition)
        # Rows count as they do in metres, or the faint high rows would take most of the effort.
        weight = self.row_scale / self.row_scale.mean()
        return (weight * (output - self.objective.target(clean, noise)).square()).mean()

    def _splice(self, known: Tensor, sample: Tensor) -> Tensor:
        past = slice(self.spec.history)
        gap = self.dct.inverse((known - sample) * self.row_scale)[..., past, :, :]
        return sample + over_time(self.dct.basis[:, past], gap) / self.row_scale

    def offer(self) -> Plan:
        return self.plan

    def decoder(self, evidence: Evidence) -> Denoising:
        origin, held = self._origin(evidence), self._held(evidence)

        def to_sample(futures: Tensor) -> Tensor:
            past = evidence.steady[:, None].expand(-1, futures.shape[1], -1, -1, -1)
            return self._to_sample(torch.cat([past, futures], 2), origin)

        def to_futures(sample: Tensor) -> Tensor:
            motion = self.dct.inverse(origin + sample * self.row_scale)
            return with_pelvis(motion[:, :, self.spec.history :])

        return Denoising(
            self.objective,
            self._at_level,
            self.fusion.spectrum(evidence),
            partial(self.fusion, evidence),
            (held - origin) / self.row_scale,
            self._splice,
            to_sample,
            to_futures,
        )

    def forward(self, evidence: Evidence, noise: Noise) -> Futures:
        return Futures(generate(self.decoder(evidence), self.plan, noise))


DiffusionSettings = Annotated[Settings, KeywordsOf(MotionDiffusion)]
FusionSettings = Annotated[Settings, KeywordsOf(Fusion)]
