import math

import pytest
import torch
from helpers import make_spec, randomised, tiny_params

from mmpred_models.core.registry import FORECASTERS, SAMPLERS, build
from mmpred_models.core.spec import Evidence
from mmpred_models.diffusion.objectives import objective_named
from mmpred_models.diffusion.sampling import ddim, denoiser
from mmpred_models.diffusion.schedules import cosine
from mmpred_models.motion.film import u_net


@pytest.mark.parametrize("name", ["noise", "velocity"])
def test_sampling_with_the_exact_denoiser_gives_the_gaussian(name):
    objective, mean, spread = objective_named(name), 2.0, 0.5

    def exact(noisy, level):
        signal, noise = objective.schedule.scales(level, noisy)
        surprise = (noisy - signal * mean) / (signal**2 * spread**2 + noise**2)
        return objective.target(mean + signal * spread**2 * surprise, noise * surprise)

    levels = objective.levels(200, 1.0)
    samples = ddim(denoiser(exact, objective), torch.randn(20_000), objective.schedule, levels)
    assert samples.mean().item() == pytest.approx(mean, abs=0.02)
    assert samples.std().item() == pytest.approx(spread, abs=0.02)


def test_cosine_schedule_and_the_papers_hundred_steps():
    def kept(share):
        return math.cos((share + 0.008) / 1.008 * math.pi / 2) ** 2

    assert cosine().signal[500].item() ** 2 == pytest.approx(kept(0.5) / kept(0), rel=1e-5)
    # Level n is the paper's t = n - 1, since level 0 is the clean sample.
    assert objective_named("noise").levels(100, 1.0) == [*range(992, 1, -10), 0]


def test_u_net_joins_mirror_images():
    blocks = [lambda tokens, _, factor=factor: tokens * factor for factor in (2, 3, 5, 7)]
    assert u_net(blocks, 1, None) == (2 * 3 * 5 + 2) * 7 + 1


def network(name, **changes):
    settings = {"name": name, **tiny_params()["forecasters"][name]["network"]} | changes
    return build(FORECASTERS, settings, make_spec(), None)


def test_completion_shows_the_network_the_known_history_at_each_step():
    diffusion = {"objective": "noise", "normalise": False, "condition_dropout": 0.0}
    gst = randomised(network("gst", dct_rows=15, diffusion=diffusion))
    evidence, seen = Evidence(torch.randn(1, 5, 17, 3)), []
    gst.embed.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    noise = torch.randn(gst.noise_shape(1, 4, True))
    gst.sample(gst.condition(evidence), noise, 4, True)
    for noisy, level, draw in zip(seen, gst.objective.levels(4, 1.0), noise[1:], strict=False):
        known = gst.objective.schedule.corrupt(
            gst.dct.padded(evidence.history[:, :, 1:]), draw, level
        )
        found, expected = gst.dct.inverse(noisy[0])[:, :5], gst.dct.inverse(known)[:, :5]
        torch.testing.assert_close(found, expected, atol=2e-3, rtol=0)
    assert len(seen) == 4


def two_futures(count=64):
    """After one history, the wrist goes up three times in four, and otherwise down."""
    history = torch.tensor(make_spec().mean_pose).expand(count, 5, 17, 3)
    future = history[:, :1].repeat(1, 10, 1, 1)
    direction = torch.where(torch.arange(count) % 4 == 0, -1.0, 1.0)
    future[:, :, 13, 2] += direction[:, None] * torch.linspace(0.05, 0.5, 10)
    return Evidence(history), history, future


def fit(model, loss, steps):
    optimiser = torch.optim.Adam(model.parameters(), 3e-3)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.01, steps)
    for _ in range(steps):
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()
        schedule.step()
    model.eval().requires_grad_(False)


def test_proposals_find_both_futures_and_their_odds():
    settings = tiny_params()["sampler"]["network"] | {"guesses": 2, "width": 32}
    sampler, (evidence, _, future) = build(SAMPLERS, settings, make_spec(), None), two_futures()
    centre = future.mean(0).expand_as(future)[:, None]
    fit(sampler, lambda: sampler.loss(evidence, centre, future), 1000)
    guesses, weights = sampler(evidence, centre, 2)
    torch.testing.assert_close(guesses[0], future[[1, 0]], atol=0.06, rtol=0)
    assert weights[0].tolist() == pytest.approx([0.75, 0.25], abs=0.08)
    assert sampler(evidence, centre, 1)[1][0].tolist() == [1.0]
    assert sampler(evidence, centre, 3)[1][0].tolist() == pytest.approx(
        [0.375, 0.375, 0.25], abs=0.08
    )
