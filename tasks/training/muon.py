"""Muon (Jordan et al., 2024): momentum, orthogonalised so that every direction learns alike.

PyTorch's own always computes in bfloat16, which most CPUs only emulate, and slowly.
"""

from collections import defaultdict

import torch
from torch import Tensor

MOMENTUM = 0.95
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
ITERATIONS = 5
SIDES = range(32, 513)
"""Thinner matrices gain little, and larger ones cost more to orthogonalise than they gain."""


def suits(parameter: Tensor) -> bool:
    return parameter.ndim == 2 and all(side in SIDES for side in parameter.shape)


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


class Muon(torch.optim.Optimizer):
    """Steps are sized like AdamW's, so the two share a learning rate."""

    def __init__(
        self, parameters: list[Tensor], lr: float, weight_decay: float, dtype: torch.dtype
    ) -> None:
        by_shape = defaultdict(list)
        for parameter in parameters:
            by_shape[parameter.shape].append(parameter)
        groups = [{"params": alike} for alike in by_shape.values()]
        super().__init__(groups, {"lr": lr, "weight_decay": weight_decay})
        self.dtype = dtype

    def _direction(self, parameter: Tensor) -> Tensor:
        gradient = torch.zeros_like(parameter) if parameter.grad is None else parameter.grad
        if not (state := self.state[parameter]):
            state["momentum"] = torch.zeros_like(parameter)
        return gradient.lerp(state["momentum"].lerp_(gradient, 1 - MOMENTUM), MOMENTUM)

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            directions = torch.stack([self._direction(each) for each in group["params"]])
            size = group["lr"] * 0.2 * max(directions.shape[1:]) ** 0.5
            updates = orthogonalised(directions.to(self.dtype))
            for parameter, update in zip(group["params"], updates, strict=True):
                parameter.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=size)
