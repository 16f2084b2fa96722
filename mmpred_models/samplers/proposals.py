"""Start diffusion from a learned set of guesses, each with a probability.

Independent samples crowd together by chance and leave gaps. Here the forecaster first gives its
central future, from zero noise. The guesses are departures from that one, trained as a set: the
nearest learns from each true future, so together they cover what can happen. The forecaster then
denoises each from part of the way up its schedule.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mmpred_models.core.dct import DCT
from mmpred_models.core.layers import FeedForward, drop
from mmpred_models.core.poses import (
    SWAY_M,
    best_guess_loss,
    distances,
    with_pelvis,
    without_pelvis,
)
from mmpred_models.core.settings import Amount, Dropout, Size
from mmpred_models.core.spec import DataSpec, Evidence, FDMShape

DEPARTURE_M = 0.05
WEIGHT_LOSS_SHARE = 0.02


class Sampler(nn.Module):
    mean_pose: Tensor

    def __init__(
        self,
        spec: DataSpec,
        fdm: FDMShape | None,
        *,
        guesses: Size,
        centre_steps: Size,
        dct_rows: Size,
        width: Size,
        layers: Size,
        dropout: Dropout,
        history_noise_m: Amount,
    ) -> None:
        super().__init__()
        joints = spec.joints - 1
        self.dropout, self.history_noise_m = dropout, history_noise_m
        self.centre_steps = centre_steps
        self.shape = guesses, dct_rows, joints, 3
        self.dct = DCT(dct_rows, spec.future)
        per_joint = 3 * (spec.history + dct_rows) + (fdm.feature_width if fdm else 0)
        self.embed = nn.Linear(joints * per_joint, width)
        self.layers = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), FeedForward(width, 2 * width, dropout))
            for _ in range(layers)
        )
        self.norm = nn.LayerNorm(width)
        self.coefficients = nn.Linear(width, guesses * dct_rows * joints * 3)
        self.logits = nn.Linear(width, guesses)
        self.register_buffer("mean_pose", torch.tensor(spec.mean_pose), persistent=False)

    def _guess(self, evidence: Evidence, centre: Tensor) -> tuple[Tensor, Tensor]:
        heading = self.dct(without_pelvis(centre - evidence.history[:, None, -1:]))
        history = evidence.history
        if self.training:
            history = history + self.history_noise_m * torch.randn_like(history)
        inputs = [
            without_pelvis(history - self.mean_pose).flatten(1) / SWAY_M,
            heading.flatten(1) / SWAY_M,
        ]
        if evidence.features is not None:
            inputs.append(drop(evidence.features.flatten(1), self.dropout, self.training))
        hidden = self.embed(torch.cat(inputs, 1))
        for layer in self.layers:
            hidden = hidden + layer(hidden)
        hidden = self.norm(hidden)
        sway = self.dct.inverse(self.coefficients(hidden).view(-1, *self.shape))
        return centre + with_pelvis(DEPARTURE_M * sway), self.logits(hidden).float()

    def forward(self, evidence: Evidence, centre: Tensor, samples: int) -> tuple[Tensor, Tensor]:
        """Guesses (batch, samples, future frames, joints, 3) and their weights, likeliest first.

        Asked for fewer than it has, it keeps the likeliest. Asked for more, it repeats them, to be
        denoised from different noise, and splits their weight.
        """
        futures, logits = self._guess(evidence, centre)
        likeliest = logits.topk(min(samples, self.shape[0]))
        rank = torch.arange(samples, device=logits.device) % self.shape[0]
        copies = (rank[:, None] == rank).sum(1)
        weights, order = (likeliest.values.softmax(1)[:, rank] / copies).topk(samples)
        chosen = likeliest.indices[:, rank].gather(1, order)
        return futures.take_along_dim(chosen[:, :, None, None, None], 1), weights

    def loss(self, evidence: Evidence, centre: Tensor, future: Tensor) -> Tensor:
        futures, logits = self._guess(evidence, centre)
        errors = distances(futures, future).mean(2)
        weight_loss = F.cross_entropy(logits, errors.argmin(1))
        return best_guess_loss(errors) + WEIGHT_LOSS_SHARE * weight_loss
