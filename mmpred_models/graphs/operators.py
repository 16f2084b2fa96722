"""PyTorch's basic operators in ONNX's.

Each function takes a builder, what PyTorch gave as the result, and then PyTorch's arguments with
values in place of tensors. It returns where the graph holds the result.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mmpred_models.graphs.broadcasting import broadcast, expanded, operand_shapes
from mmpred_models.graphs.builder import Builder, Value, with_size
from mmpred_models.graphs.graph import Shape, Untraceable
from mmpred_models.graphs.picking import picked

Held = tuple[str, Shape]
Operand = Value | float


class Result(NamedTuple):
    shape: Shape
    dtype: str


def _elementwise(operator: str, b: Builder, out: Result, *operands: Operand) -> Held:
    if out.dtype == "bool" and operator not in ("And", "Or", "Not"):
        raise Untraceable(f"it applies {operator} to booleans")
    return broadcast(b, operator, *(b.typed(each, out.dtype) for each in operands))


def _compare(operator: str, b: Builder, out: Result, *operands: Operand) -> Held:
    real = any(isinstance(x, float) or getattr(x, "dtype", "") == "float32" for x in operands)
    return broadcast(b, operator, *(b.typed(x, "float32" if real else "int64") for x in operands))


def _where(b: Builder, out: Result, condition: Value, yes: Operand, no: Operand) -> Held:
    return broadcast(b, "Where", condition, b.typed(yes, out.dtype), b.typed(no, out.dtype))


def _clip(b: Builder, out: Result, x: Value, min: Any = None, max: Any = None) -> Held:
    ends = ["" if end is None else b.typed(end, out.dtype).name for end in (min, max)]
    return b.add("Clip", b.typed(x, out.dtype).name, *ends), x.stored


def _same_numbers(b: Builder, out: Result, x: Value, *_: Any, **__: Any) -> Held:
    return b.typed(x, out.dtype).name, x.stored


def _reduce(
    operator: str, b: Builder, out: Result, x: Value, dim: Sequence[int] = (), keepdim: bool = False
) -> Held:
    x, axes = b.typed(x, out.dtype), sorted(d % len(x.shape) for d in dim or range(len(x.shape)))
    first, end = axes[0], axes[-1] + 1
    if end - first > len(axes):
        return b.add(operator, b.shaped(x), b.integers(*axes), keepdims=int(keepdim)), out.shape
    merged = x.viewed((*x.shape[:first], math.prod(x.shape[first:end]), *x.shape[end:]))
    name, stored, axis = b.along(merged, first)
    if math.prod(stored[axis + 1 :]) == 1:  # A last axis of one makes it thirty times slower.
        name, stored = b.shaped(x, stored[: axis + 1]), stored[: axis + 1]
    return b.add(operator, name, b.integers(axis)), with_size(stored, axis, 1)


def _position(
    operator: str, b: Builder, out: Result, x: Value, dim: int, keepdim: bool = False
) -> Held:
    name, stored, axis = b.along(x, dim)
    return b.add(operator, name, axis=axis), with_size(stored, axis, 1)


def _cumsum(b: Builder, out: Result, x: Value, dim: int) -> Held:
    name, stored, axis = b.along(b.typed(x, out.dtype), dim)
    return b.add("CumSum", name, b.constant(axis).name), stored


def _softmax(b: Builder, out: Result, x: Value, dim: int) -> Held:
    name, stored, axis = b.along(x, dim)
    return b.add("Softmax", name, axis=axis), stored


def _topk(
    b: Builder, out: Result, x: Value, k: int, dim: int = -1, largest: bool = True
) -> list[Held]:
    name, stored, axis = b.along(x, dim)
    names = b.add_many(2, "TopK", name, b.integers(k), axis=axis, largest=int(largest))
    return [(each, with_size(stored, axis, k)) for each in names]


def _rows(b: Builder, x: Value) -> Held:
    """With PyTorch's last axis last."""
    return (x.name, x.stored) if x.stored[-1:] == x.shape[-1:] else (b.shaped(x), x.shape)


def _layer_norm(
    b: Builder,
    out: Result,
    x: Value,
    shape: Sequence[int],
    weight: Value | None = None,
    bias: Value | None = None,
    eps: float = 1e-5,
    cudnn: bool = False,
) -> Held:
    [width], (name, stored) = shape, _rows(b, x)
    affine = weight or b.constant(np.ones(width), x.dtype), *filter(None, [bias])
    return b.add("LayerNormalization", name, *map(b.shaped, affine), epsilon=eps), stored


def _linear(b: Builder, out: Result, x: Value, weight: Value, bias: Value | None = None) -> Held:
    rows, (outputs, inputs) = math.prod(x.shape[:-1]), weight.shape
    layer = map(b.shaped, filter(None, [weight, bias]))
    return b.add("Gemm", b.shaped(x, (rows, inputs)), *layer, transB=1), (rows, outputs)


def _matmul(b: Builder, out: Result, left: Value, right: Value) -> Held:
    if min(len(left.shape), len(right.shape)) < 2:
        return b.add("MatMul", b.shaped(left), b.shaped(right)), out.shape
    pair = [x if x.stored[-2:] == x.shape[-2:] else _held_as_seen(b, x) for x in (left, right)]
    stacks = [Value(x.name, x.shape[:-2], x.stored[:-2], x.dtype) for x in pair]
    shapes = operand_shapes(stacks)
    names = [b.shaped(x, (*shape, *x.shape[-2:])) for x, shape in zip(pair, shapes, strict=True)]
    return b.add("MatMul", *names), (*np.broadcast_shapes(*shapes), *out.shape[-2:])


def _held_as_seen(b: Builder, x: Value) -> Value:
    return Value(b.shaped(x), x.shape, x.shape, x.dtype)


def _permute(b: Builder, out: Result, x: Value, dims: Sequence[int]) -> Held:
    """Gathering whole rows is twice as fast as transposing, but single numbers are slower."""
    dims = [dim % len(dims) for dim in dims]
    moved = [dim for dim in dims if x.shape[dim] > 1]
    if moved and moved[-1] != max(moved):
        return b.add("Transpose", b.shaped(x), perm=dims), out.shape
    return picked(b, x, lambda order: order.transpose(dims))


def _expand(b: Builder, out: Result, x: Value, size: Sequence[int]) -> Held:
    whole = expanded(b, x, out.shape)
    return whole.name, whole.stored


def _slice(
    b: Builder,
    out: Result,
    x: Value,
    dim: int = 0,
    start: int | None = None,
    end: int | None = None,
    step: int = 1,
) -> Held:
    part = np.arange(x.shape[dim])[start:end:step]
    return picked(b, x, lambda order: order.take(part, dim))


def _cat(b: Builder, out: Result, parts: Sequence[Value], dim: int = 0) -> Held:
    parts = [b.typed(part, out.dtype) for part in parts if part.shape[dim]]
    _, stored, axis = b.along(max(parts, key=lambda x: x.name not in b.constants), dim)
    names = [b.shaped(part, with_size(stored, axis, part.shape[dim])) for part in parts]
    name = b.add("Concat", *names, axis=axis) if len(names) > 1 else names[0]
    return name, with_size(stored, axis, out.shape[dim])


def _index_select(b: Builder, out: Result, x: Value, dim: int, index: Value) -> Held:
    if index.name in b.constants:
        return picked(b, x, lambda order: order.take(b.constants[index.name], dim))
    name, stored, axis = b.along(x, dim)
    shape = *stored[:axis], *index.stored, *stored[axis + 1 :]
    return b.add("Gather", name, index.name, axis=axis), shape


def _gather(b: Builder, out: Result, x: Value, dim: int, index: Value) -> Held:
    return b.add("GatherElements", b.shaped(x), b.shaped(index), axis=dim), out.shape


ELEMENTWISE = {
    **{name: name.capitalize() for name in ("abs", "add", "atan", "cos", "div", "elu", "exp")},
    **{name: name.capitalize() for name in ("floor", "gelu", "log", "mul", "neg", "pow", "relu")},
    **{name: name.capitalize() for name in ("reciprocal", "round", "sigmoid", "sign", "sin")},
    **{name: name.capitalize() for name in ("erf", "sqrt", "sub", "tanh")},
    **{f"logical_{name}": name.capitalize() for name in ("and", "or", "not")},
    "maximum": "Max",
    "minimum": "Min",
    "remainder": "Mod",
}
COMPARISONS = {
    "eq": "Equal",
    "gt": "Greater",
    "ge": "GreaterOrEqual",
    "lt": "Less",
    "le": "LessOrEqual",
}
REDUCTIONS = {"sum": "ReduceSum", "mean": "ReduceMean", "amax": "ReduceMax", "amin": "ReduceMin"}
SAME_NUMBERS = (
    *("alias", "clone", "contiguous", "detach", "to", "_to_copy"),
    *("flatten", "reshape", "squeeze", "unflatten", "unsqueeze", "view", "view_as", "_unsafe_view"),
)
OPERATORS: dict[str, Callable[..., Held | list[Held]]] = {
    **{name: partial(_elementwise, operator) for name, operator in ELEMENTWISE.items()},
    **{name: partial(_compare, operator) for name, operator in COMPARISONS.items()},
    **{name: partial(_reduce, operator) for name, operator in REDUCTIONS.items()},
    **dict.fromkeys(SAME_NUMBERS, _same_numbers),
    **dict.fromkeys(("bmm", "matmul", "mm"), _matmul),
    "argmax": partial(_position, "ArgMax"),
    "argmin": partial(_position, "ArgMin"),
    "cat": _cat,
    "clamp": _clip,
    "cumsum": _cumsum,
    "expand": _expand,
    "gather": _gather,
    "index_select": _index_select,
    "layer_norm": _layer_norm,
    "linear": _linear,
    "permute": _permute,
    "slice": _slice,
    "softmax": _softmax,
    "topk": _topk,
    "where": _where,
}
"""By the name of PyTorch's operator."""
