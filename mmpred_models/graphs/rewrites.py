"""PyTorch's other operators in terms of the basic ones, in forms that ONNX Runtime runs quickly.

Each takes the operator's own arguments. `NotImplemented` leaves the call as it is.
"""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor


def _transpose(x: Tensor, first: int, second: int) -> Tensor:
    order = list(range(x.ndim))
    order[first], order[second] = order[second], order[first]
    return x.permute(order)


def _part(x: Tensor, dim: int, start: int, size: int) -> Tensor:
    return torch.ops.aten.slice(x, dim, start, start + size)


def _select(x: Tensor, dim: int, index: int) -> Tensor:
    return _part(x, dim, index % x.shape[dim], 1).squeeze(dim)


def _split(x: Tensor, sizes: Sequence[int] | int, dim: int = 0) -> list[Tensor]:
    if isinstance(sizes, int):
        sizes = [sizes] * math.ceil(x.shape[dim] / sizes)
    starts = accumulate(sizes, initial=0)
    return [_part(x, dim, start, size) for start, size in zip(starts, sizes, strict=False)]


def _pad(x: Tensor, widths: Sequence[int], value: float = 0) -> Tensor:
    for back, sides in enumerate(zip(widths[::2], widths[1::2], strict=True), 1):
        shapes = [(*x.shape[:-back], side, *x.shape[x.ndim - back + 1 :]) for side in sides]
        before, after = (x.new_full(shape, value) for shape in shapes)
        x = torch.cat([before, x, after], -back)
    return x


def _index(x: Tensor, indices: Sequence[Tensor | None]) -> Any:
    given = [(dim, index) for dim, index in enumerate(indices) if index is not None]
    first, end = given[0][0], given[-1][0] + 1
    if end - first > len(given) or any(index.dtype == torch.bool for _, index in given):
        return NotImplemented
    rows = given[0][1]
    for dim, index in given[1:]:
        rows = rows * x.shape[dim] + index % x.shape[dim]
    merged = x.flatten(first, end - 1)
    taken = merged.index_select(first, rows.flatten() % merged.shape[first])
    return taken.view(*x.shape[:first], *rows.shape, *x.shape[end:])


def _take_along(x: Tensor, index: Tensor, dim: int) -> Tensor:
    """Whole rows at a time, where the index is the same for all of a row."""
    dim %= x.ndim
    if index.shape[dim + 1 :].numel() > 1:
        shape = list(torch.broadcast_shapes(x.narrow(dim, 0, 1).shape, index.shape))
        return x.expand(*shape[:dim], -1, *shape[dim + 1 :]).gather(dim, index.expand(shape))
    starts = x.shape[dim] * torch.arange(x.shape[:dim].numel()).view(*x.shape[:dim], 1)
    rows = index.flatten(dim) + starts
    return x.flatten(0, dim).index_select(0, rows.flatten()).view(*rows.shape, *x.shape[dim + 1 :])


def _norm(x: Tensor, order: float = 2, dim: Any = None, keepdim: bool = False) -> Any:
    if order == 1:
        return x.abs().sum(dim, keepdim)
    return (x * x).sum(dim, keepdim).sqrt() if order == 2 else NotImplemented


def _batch_norm(
    x: Tensor, weight: Tensor, bias: Tensor, mean: Tensor, variance: Tensor, *how: Any
) -> Any:
    training, _, eps, _ = how
    if training or x.ndim > 2:
        return NotImplemented
    return (x - mean) * (weight / (variance + eps).sqrt()) + bias


def _max_pool(x: Tensor, kernel: Sequence[int]) -> Any:
    return x.amax(-1, keepdim=True) if list(kernel) == [1, x.shape[-1]] else NotImplemented


def _attention(q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None = None) -> Tensor:
    scores = q @ k.mT * q.shape[-1] ** -0.5
    return (scores if mask is None else scores + torch.where(mask, 0, -math.inf)).softmax(-1) @ v


def _atan2(y: Tensor, x: Tensor) -> Tensor:
    angle = (y / torch.where((x == 0) & (y == 0), 1.0, x + 0.0)).atan()
    return torch.where(x < 0, angle + torch.where(y < 0, -math.pi, math.pi), angle)


def _power(x: Any, exponent: Any) -> Any:
    return x * x if not isinstance(exponent, Tensor) and exponent == 2 else NotImplemented


def _clamp(x: Tensor, min: Any = None, max: Any = None) -> Any:
    if not isinstance(min, Tensor) and not isinstance(max, Tensor):
        return NotImplemented
    x = x if min is None else x.maximum(min)
    return x if max is None else x.minimum(max)


def _of_booleans(operator: Callable[..., Tensor]) -> Callable[..., Any]:
    def rewrite(*operands: Any) -> Any:
        booleans = all(getattr(each, "dtype", None) == torch.bool for each in operands)
        return operator(*operands) if booleans else NotImplemented

    return rewrite


REWRITES: dict[str, Callable[..., Any]] = {
    "addcmul": lambda x, left, right: x + left * right,
    "all": lambda x, dim=(), keepdim=False: (~x.bool()).float().sum(dim, keepdim) == 0,
    "any": lambda x, dim=(), keepdim=False: x.bool().float().sum(dim, keepdim) > 0,
    "atan2": _atan2,
    "batch_norm": _batch_norm,
    "bitwise_and": _of_booleans(torch.logical_and),
    "bitwise_not": _of_booleans(torch.logical_not),
    "bitwise_or": _of_booleans(torch.logical_or),
    "clamp": _clamp,
    "clamp_max": lambda x, most: x.clamp(max=most),
    "clamp_min": lambda x, least: x.clamp(min=least),
    "constant_pad_nd": _pad,
    "index": _index,
    "lerp": lambda start, end, share: start + share * (end - start),
    "linalg_vector_norm": _norm,
    "log1p": lambda x: (x + 1).log(),
    "masked_fill": lambda x, mask, value: torch.where(mask, value, x),
    "max_pool2d": _max_pool,
    "mul": _of_booleans(torch.logical_and),
    "ne": lambda left, right: ~(left == right),
    "norm": _norm,
    "pow": _power,
    "rsqrt": lambda x: x.sqrt().reciprocal(),
    "rsub": lambda x, whole: torch.tensor(whole) - x,
    "scaled_dot_product_attention": _attention,
    "select": _select,
    "silu": lambda x: x * x.sigmoid(),
    "split": _split,
    "split_with_sizes": _split,
    "stack": lambda parts, dim=0: torch.cat([part.unsqueeze(dim) for part in parts], dim),
    "t": lambda x: _transpose(x, 0, -1),
    "take_along_dim": _take_along,
    "transpose": _transpose,
    "unbind": lambda x, dim=0: [_select(x, dim, index) for index in range(x.shape[dim])],
}
"""By the name of PyTorch's operator."""
