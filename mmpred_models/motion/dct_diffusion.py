"""Diffusion over the DCT of a whole window, history and future together."""

from typing import Annotated, Literal, NamedTuple

import torch
from torch import Tensor, nn

from mmpred_models.core.layers import mlp, sinusoid
from mmpred_models.core.poses import with_pelvis, without_pelvis
from mmpred_models.core.settings import Dropout, KeywordsOf, Settings
from mmpred_models.core.spec import DataSpec, Evidence
from mmpred_models.diffusion.objectives import objective_named
from mmpred_models.diffusion.sampling import ddim, denoiser, inpainting
from mmpred_models.motion.fusion import Fusion


class Condition(NamedTuple):
    """What depends only on a window's evidence, computed once for all its samples and steps."""

    history: Tensor
    origin: Tensor
    fused: Tensor


class MotionDiffusion(nn.Module):
    """A subclass supplies the backbone, as `predict`.

    Samples are (batch, samples, rows, joints - 1, 3).
    With `normalise`, a sample is the departure from holding the last estimated pose, with each DCT
    row at unit spread. Otherwise it is the DCT itself, in metres, as in the papers.
    """

    row_scale: Tensor

    def __init__(
        self,
        spec: DataSpec,
        fusion: Fusion,
        *,
        objective: Literal["noise", "velocity"],
        normalise: bool,
        condition_dropout: Dropout,
    ) -> None:
        super().__init__()
        self.spec, self.fusion, self.dct = spec, fusion, fusion.dct
        self.objective = objective_named(objective)
        self.normalise, self.condition_dropout = normalise, condition_dropout
        self.embed_level = mlp(fusion.width, fusion.width, fusion.width)
        self.register_buffer("row_scale", torch.ones(len(self.dct.basis), 1, 1))

    def predict(self, noisy: Tensor, condition: Tensor) -> Tensor:
        """The objective's output for `noisy`, given (batch, 1, joints - 1 or 1, width)."""
        raise NotImplementedError

    def _held(self, history: Tensor) -> Tensor:
        return self.dct.padded(without_pelvis(history))[:, None]

    def _origin(self, evidence: Evidence) -> Tensor:
        return self._held(evidence.history) * self.normalise

    def _to_sample(self, motion: Tensor, origin: Tensor) -> Tensor:
        return (self.dct(without_pelvis(motion)) - origin) / self.row_scale

    def _to_motion(self, sample: Tensor, origin: Tensor) -> Tensor:
        return with_pelvis(self.dct.inverse(origin + sample * self.row_scale))

    def _level_embedding(self, level: Tensor) -> Tensor:
        return self.embed_level(sinusoid(level, self.fusion.width))[:, None, None]

    def calibrate(self, evidence: Evidence, history: Tensor, future: Tensor) -> None:
        """Measure the rows' spread on training windows, once, before training."""
        if self.normalise:
            sample = self._to_sample(
                torch.cat([history, future], 1)[:, None], self._origin(evidence)
            )
            self.row_scale *= (
                sample.square().mean((0, 1, 3, 4)).sqrt().clamp(min=1e-4)[:, None, None]
            )

    def loss(self, evidence: Evidence, history: Tensor, future: Tensor) -> Tensor:
        schedule, batch = self.objective.schedule, len(future)
        clean = self._to_sample(torch.cat([history, future], 1)[:, None], self._origin(evidence))
        noise = torch.randn_like(clean)
        level = torch.randint(schedule.top, (batch,), device=clean.device) + 1
        kept = torch.rand(batch, 1, 1, 1, device=clean.device) >= self.condition_dropout
        condition = self.fusion(evidence)[:, None] * kept + self._level_embedding(level)
        output = self.predict(schedule.corrupt(clean, noise, level), condition)
        # Rows count as they do in metres, or the faint high rows would take most of the effort.
        weight = self.row_scale / self.row_scale.mean()
        return (weight * (output.float() - self.objective.target(clean, noise)).square()).mean()

    def noise_shape(self, samples: int, steps: int, completion: bool) -> tuple[int, ...]:
        draws = 1 + steps * completion
        return draws, samples, len(self.row_scale), self.spec.joints - 1, 3

    def condition(self, evidence: Evidence) -> Condition:
        return Condition(evidence.history, self._origin(evidence), self.fusion(evidence)[:, None])

    def sample(
        self,
        condition: Condition,
        noise: Tensor,
        steps: int,
        completion: bool,
        guesses: Tensor | None = None,
        start: float = 1.0,
    ) -> Tensor:
        """Futures (batch, samples, future frames, joints, 3).

        `guesses`, of the same shape, are noised to the share `start` of the schedule and denoised
        from there. `completion` is the paper's DCT completion (Eq. 14 to 17).
        """
        history, origin, fused = condition
        schedule, levels = self.objective.schedule, self.objective.levels(steps, start)
        embedded = self._level_embedding(torch.tensor(levels[:-1], device=noise.device))
        embedding = dict(zip(levels, embedded, strict=False))
        denoise = denoiser(
            lambda noisy, level: self.predict(noisy, fused + embedding[level]).float(),
            self.objective,
        )
        # The last pose, held: that is the origin of normalised samples.
        held = torch.zeros_like(origin) if self.normalise else self._held(history)
        if completion:
            denoise = inpainting(denoise, held, self._splice, schedule, iter(noise[1:]))
        first = held
        if guesses is not None:
            past = history[:, None].expand(-1, guesses.shape[1], -1, -1, -1)
            first = self._to_sample(torch.cat([past, guesses], 2), origin)
        sample = ddim(denoise, schedule.corrupt(first, noise[0], levels[0]), schedule, levels)
        return self._to_motion(sample, origin)[:, :, self.spec.history :]

    def centre(self, condition: Condition, steps: int) -> Tensor:
        """The one future that zero noise leads to."""
        calm = condition.origin.new_zeros(self.noise_shape(1, steps, False))
        return self.sample(condition, calm, steps, False)

    def _splice(self, known: Tensor, sample: Tensor) -> Tensor:
        """The history frames of `known`, then the future frames of `sample` (Eq. 15)."""
        difference = self.dct.inverse((known - sample) * self.row_scale)
        difference[..., self.spec.history :, :, :] = 0
        return sample + self.dct(difference) / self.row_scale


DiffusionSettings = Annotated[Settings, KeywordsOf(MotionDiffusion)]
FusionSettings = Annotated[Settings, KeywordsOf(Fusion)]
