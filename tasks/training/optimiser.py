"""AdamW, and Muon (Jordan et al., 2024): momentum, orthogonalised so all directions learn alike.

This is no `torch.optim.Optimizer`, since making one imports PyTorch's compiler, which doubles a
stage's start. PyTorch's own Muon also always computes in bfloat16, which most CPUs emulate slowly.
"""

from collections import defaultdict

import torch
from torch import Tensor
from torch.optim.adamw import adamw

from tasks.training.recipe import Recipe

ADAM = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "amsgrad": False, "maximize": False}
MOMENTUM = 0.95
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
ITERATIONS = 5
SIDES = range(32, 513)
"""Thinner matrices gain little, and larger ones cost more to orthogonalise than they gain."""


def orthogonalised(matrices: Tensor) -> Tensor:
    """(count, rows, columns), with every singular value brought near one."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    a, b, c = NEWTON_SCHULZ
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(ITERATIONS):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), matrices, beta=a)
    return matrices


def _gradient(parameter: Tensor) -> Tensor:
    return torch.zeros_like(parameter) if parameter.grad is None else parameter.grad


class Optimiser:
    """Muon's steps are sized like AdamW's, so the two share a learning rate."""

    def __init__(self, parameters: list[Tensor], recipe: Recipe, dtype: torch.dtype) -> None:
        self.parameters, self.weight_decay, self.dtype = parameters, recipe.weight_decay, dtype
        by_shape: dict[torch.Size, list[Tensor]] = defaultdict(list)
        self.others: list[Tensor] = []
        for each in parameters:
            suits = each.ndim == 2 and all(side in SIDES for side in each.shape)
            (by_shape[each.shape] if suits and recipe.optimiser == "muon" else self.others).append(
                each
            )
        self.matrices = list(by_shape.values())
        self.state = {
            "momentum": [torch.zeros_like(torch.stack(alike)) for alike in self.matrices],
            "exp_avgs": [torch.zeros_like(each) for each in self.others],
            "exp_avg_sqs": [torch.zeros_like(each) for each in self.others],
            "state_steps": [each.new_zeros(()) for each in self.others],
        }

    def tensors(self) -> dict[str, Tensor]:
        """What it has learned. They are not copies, so writing to them restores it."""
        return {
            f"{kind}.{i}": each for kind in self.state for i, each in enumerate(self.state[kind])
        }

    @torch.no_grad()
    def step(self, lr: float) -> None:
        """Uses up the gradients."""
        momenta, means, squares, steps = self.state.values()
        moments = [*map(_gradient, self.others)], means, squares, list[Tensor](), steps
        adamw(self.others, *moments, fused=True, lr=lr, weight_decay=self.weight_decay, **ADAM)  # type: ignore[arg-type]
        for alike, momentum in zip(self.matrices, momenta, strict=True):
            gradients = torch.stack([*map(_gradient, alike)])
            directions = gradients.lerp_(momentum.lerp_(gradients, 1 - MOMENTUM), MOMENTUM)
            size = lr * 0.2 * max(directions.shape[1:]) ** 0.5
            for matrix, update in zip(
                alike, orthogonalised(directions.to(self.dtype)), strict=True
            ):
                matrix.mul_(1 - lr * self.weight_decay).sub_(update, alpha=size)
        for each in self.parameters:
            each.grad = None
