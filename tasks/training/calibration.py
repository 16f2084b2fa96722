"""Fit a model's weights and regions, on windows that did not train it or choose its checkpoint."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from mmpred_models.body.poses import ade, bone_lengths, distances
from mmpred_models.body.typical import typical
from mmpred_models.forecasting.base import Futures
from mmpred_models.trust.familiar import Familiar
from mmpred_models.trust.finish import Finish, weighted_mean
from mmpred_models.trust.novelty import Novelty, stance_of

COVERAGE = 0.9
SHARPNESSES = torch.linspace(0.1, 2, 39)
RIGIDITIES = (0.0, 0.25, 0.5, 0.75, 1.0)
RIGIDITY_COST, PROPORTIONS_COST = 0.01, 0.02
"""Rigid bones and usual proportions are chosen where they raise the ADE by at most these shares."""
RIDGE = 1e-3
FAMILIAR_SHARE = 0.5
"""This share of the calibrating windows gets no widening."""
TOO_FAR_SHARE, TOO_FAST_SHARE = 0.03, 0.01
"""Of known people's windows, that are called unfamiliar for each cause."""
ALWAYS_FAMILIAR_M_S = 0.5


def fit_novelty(novelty: Novelty, training: Tensor, held_out: Tensor) -> None:
    """Both are histories."""
    stances = stance_of(training)
    variances, axes = torch.linalg.eigh(stances.T.cov(correction=0))
    novelty.centre = stances.mean(0)
    novelty.whiten = axes / (variances.clamp(min=0) + RIDGE * variances.mean() + 1e-9).sqrt()
    novelty.familiar = typical((stances - novelty.centre) @ novelty.whiten, len(novelty.familiar))
    usual = novelty.distance(held_out).quantile(FAMILIAR_SHARE).clamp(min=1e-3)
    novelty.whiten /= usual
    novelty.familiar /= usual


def fit_familiar(
    novelty: Novelty, held_out: Tensor, speeds: Tensor | None, walks: bool = False
) -> Familiar:
    """From held-out histories, and the speeds of training windows if they have clouds.

    A model that `walks` has seen its fastest windows' like, so few of them are too fast.
    """
    distance = max(1.0, float(novelty.distance(held_out).quantile(1 - TOO_FAR_SHARE)))
    if speeds is None:
        return Familiar(distance=distance)
    fastest = max(
        ALWAYS_FAMILIAR_M_S, float(speeds.quantile(1 - TOO_FAST_SHARE / (10 if walks else 1)))
    )
    return Familiar(distance=distance, speed_m_s=fastest)


def _likeliest(drawn: Futures, count: int) -> Futures:
    """What the method gives when it is asked for fewer. Its own come likeliest first."""
    poses, log_odds, copies = drawn
    if log_odds is None or copies is None:
        return Futures(poses[:, :count])
    return Futures(poses[:, :count], log_odds[:, :count], copies[:count])


def conformal_multiples(ratios: Tensor) -> Tensor:
    """Over the windows, at split conformal prediction's rank, which holds for few windows too."""
    rank = min(len(ratios), math.ceil(COVERAGE * (len(ratios) + 1)))
    return ratios.kthvalue(rank, 0).values


def fit_finish(finish: Finish, drawn: Futures, history: Tensor, truth: Tensor) -> None:
    """On the futures as users get them: spread out, and with the history's bones."""
    widening = finish.novelty(history)

    def surprise(sharpness: float) -> float:
        finish.sharpness.fill_(sharpness)
        futures, weights, _ = finish(drawn, history, widening)
        nearest = distances(futures, truth).mean(2).argmin(1)
        return float(F.nll_loss(weights.clamp(min=1e-9).log(), nearest))

    def error(rigidity: float) -> float:
        finish.rigidity = rigidity
        return float(ade(finish(drawn, history, widening).futures, truth).mean())

    if finish.proportions is None:
        rigidity, of_last_pose = finish.rigidity, error(1)
        finish.proportions = bone_lengths(truth, finish.skeleton).mean((0, 1)).tolist()
        if error(1) > (1 + PROPORTIONS_COST) * of_last_pose:
            finish.proportions = None
        finish.rigidity = rigidity
    if finish.rigidity is None:
        # Where the labels' own bones stretch, as a depth camera's do, rigid ones cost accuracy.
        errors = {rigidity: error(rigidity) for rigidity in RIGIDITIES}
        allowed = (1 + RIGIDITY_COST) * min(errors.values())
        finish.rigidity = max(rigidity for rigidity in errors if errors[rigidity] <= allowed)
    if drawn.log_odds is not None:
        finish.sharpness.fill_(min(SHARPNESSES.tolist(), key=surprise))
    for count, multiples in enumerate(finish.multiples, 1):
        futures, weights, spread = finish(_likeliest(drawn, count), history, widening)
        errors = (weighted_mean(futures, weights) - truth).norm(dim=-1)
        multiples.copy_(conformal_multiples(errors / spread))
