from itertools import combinations

import numpy as np
import pytest
import torch

from mmpred_models import metrics
from mmpred_models.body.poses import from_pelvis
from mmpred_models.body.skeleton import HUMAN36M


@pytest.fixture
def case():
    return from_pelvis(torch.randn(6, 4, 5, 17, 3)), from_pelvis(torch.randn(6, 5, 17, 3))


def by_loops(samples, truth):
    gaps = [[np.linalg.norm(a - b) for a, b in zip(each, truth, strict=True)] for each in samples]
    return min(map(np.mean, gaps)), min(gap[-1] for gap in gaps)


def test_ade_fde_and_apd_match_loops(case):
    futures, truth = case
    expected = [by_loops(*window) for window in zip(futures.numpy(), truth.numpy(), strict=True)]
    found = torch.stack([metrics.ade(futures, truth), metrics.fde(futures, truth)], 1)
    np.testing.assert_allclose(found, expected, rtol=1e-5)
    pairs = [np.mean([float((a - b).norm()) for a, b in combinations(each, 2)]) for each in futures]
    np.testing.assert_allclose(metrics.apd(futures), pairs, rtol=1e-5)
    assert metrics.apd(futures[:, :1]).tolist() == [0] * 6


@pytest.mark.parametrize("at_once", [1, metrics.DISTANCES_AT_ONCE])
def test_multimodal_errors_average_over_similar_last_poses(case, at_once, monkeypatch):
    monkeypatch.setattr(metrics, "DISTANCES_AT_ONCE", at_once)
    futures, truth = case
    last = torch.zeros(6, 17, 3)
    last[:, 1, 0] = torch.tensor([0, 0.3, 0.6, 5, 5.49, 9])
    groups = [[0, 1], [0, 1, 2], [1, 2], [3, 4], [3, 4], [5]]
    expected = [
        np.mean([by_loops(futures[i].numpy(), truth[j].numpy()) for j in group], 0)
        for i, group in enumerate(groups)
    ]
    found = torch.stack(metrics.Multimodal(last, truth)(futures, last), 1)
    np.testing.assert_allclose(found, expected, rtol=1e-5)


def test_limb_metrics_are_percentages():
    truth = from_pelvis(torch.randn(1, 1, 17, 3)).expand(1, 2, 17, 3)
    growing = (truth * torch.tensor([1.0, 1.1])[:, None, None])[:, None]
    assert metrics.limb_error(growing, truth, HUMAN36M).item() == pytest.approx(5, abs=1e-3)
    assert metrics.limb_jitter(growing, HUMAN36M).item() == pytest.approx(10, abs=1e-3)


def test_mpjpe_does_not_count_the_pelvis():
    truth = torch.zeros(1, 2, 17, 3)
    estimate = from_pelvis(truth + torch.tensor([0.03, 0.04, 0]) * (torch.arange(17) > 0)[:, None])
    assert metrics.mpjpe_mm(estimate, truth).item() == pytest.approx(50)
