"""How to give ONNX Runtime the operands of an elementwise operator.

It works through them in stretches within which nothing broadcasts, and each stretch costs as much
as fifty numbers. A point's three coordinates are therefore the worst case.
"""

import math
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from mmpred_models.graphs.builder import Builder, Value
from mmpred_models.graphs.graph import Shape

Run = tuple[int, tuple[bool, ...]]
"""Neighbouring axes that broadcast alike: their size together, and which operands have them."""


SHORT_STRETCH, MANY_STRETCHES = 12, 100


def runs(shapes: Sequence[Shape]) -> list[Run] | None:
    """Shapes with the same runs pair the same numbers. None if they do not broadcast."""
    rank = max(map(len, shapes))
    axes = list(zip(*((1,) * (rank - len(shape)) + shape for shape in shapes), strict=True))
    if any(len({1, *sizes}) > 2 for sizes in axes):
        return None
    alike = groupby((a for a in axes if max(a) > 1), lambda sizes: tuple(n > 1 for n in sizes))
    return [(math.prod(map(max, group)), owners) for owners, group in alike]


def _fitted(stored: Shape, wanted: list[Run], operands: int) -> list[Shape]:
    """Each operand's shape, if the result is to be held as `stored`."""
    ends, covered = np.cumprod([size for size, _ in wanted]), np.cumprod(stored)
    owners = [wanted[run][1] for run in np.searchsorted(ends, covered)]
    return [
        tuple(size if owner[operand] else 1 for size, owner in zip(stored, owners, strict=True))
        for operand in range(operands)
    ]


def operand_shapes(operands: Sequence[Value]) -> list[Shape]:
    """As they are held if that will do, or else to fit one of them, or else as PyTorch has them."""
    shapes, held = [each.shape for each in operands], [each.stored for each in operands]
    wanted = runs(shapes)
    if not wanted or runs(held) == wanted:
        return held
    for stored in held:
        if math.prod(stored) == math.prod(size for size, _ in wanted):
            fitted = _fitted(stored, wanted, len(operands))
            if runs(fitted) == wanted:
                return [
                    own if math.prod(own) == 1 else new
                    for own, new in zip(held, fitted, strict=True)
                ]
    return shapes


def expanded(b: Builder, x: Value, shape: Shape) -> Value:
    """Copying single numbers is slow, so along the last axis they are multiplied by ones."""
    if math.prod(shape) == math.prod(x.shape):
        return x.viewed(shape)
    if x.dtype == "bool":
        return b.typed(expanded(b, b.typed(x, "float32"), shape), "bool")
    (*outer, (last, (_, has_last))) = runs([shape, x.shape]) or []
    sizes = tuple(size if owners[1] else 1 for size, owners in outer)
    if has_last or x.dtype != "float32":
        name = b.shaped(x, (*sizes, last if has_last else 1))
    else:
        name = b.add("MatMul", b.shaped(x, (*sizes, 1)), b.constant([[1] * last], x.dtype).name)
    stored = (*(size for size, _ in outer), last)
    if stored[:-1] != sizes or not (has_last or x.dtype == "float32"):
        name = b.add("Expand", name, b.integers(*stored))
    return Value(name, shape, stored, x.dtype)


def broadcast(b: Builder, operator: str, *operands: Value) -> tuple[str, Shape]:
    shape = np.broadcast_shapes(*(x.shape for x in operands))
    stretch, _ = (runs([x.shape for x in operands]) or [(1, ())])[-1]
    if stretch <= SHORT_STRETCH and math.prod(shape) >= MANY_STRETCHES * stretch:
        operands = tuple(expanded(b, x, shape) if math.prod(x.shape) > 1 else x for x in operands)
    shapes = operand_shapes(operands)
    stored = np.broadcast_shapes(*shapes)
    if stored[-1:] == (1,):  # Against an operand of lower rank, each number would be a stretch.
        shapes = [(1,) * (len(stored) - len(each)) + each for each in shapes]
    return b.add(operator, *map(b.shaped, operands, shapes)), stored
