import pytest
import torch
from helpers import tiny_params
from torch import nn

from tasks.training.optimiser import Optimiser
from tasks.training.recipe import Recipe

LR, DECAY = 0.01, 0.1


def pytorchs_muon(*arguments, **options):
    return torch.optim.Muon(*arguments, adjust_lr_fn="match_rms_adamw", **options)


@pytest.mark.parametrize(("name", "theirs"), [("adam", torch.optim.AdamW), ("muon", pytorchs_muon)])
def test_steps_match_pytorchs(name, theirs):
    start, bias = torch.randn(48, 32), nn.Parameter(torch.zeros(3))
    matrix, twin = nn.Parameter(start.clone()), nn.Parameter(start.clone())
    recipe = Recipe(
        **tiny_params()["pose"]["training"] | {"optimiser": name, "weight_decay": DECAY}
    )
    ours = Optimiser([matrix, bias], recipe, torch.bfloat16)
    reference = theirs([twin], LR, weight_decay=DECAY)
    for gradient in torch.randn(5, 48, 32):
        matrix.grad, twin.grad = gradient.clone(), gradient.clone()
        ours.step(LR)
        reference.step()
    assert (matrix - twin).norm() < 0.02 * (twin - start).norm()
    assert matrix.grad is None
