"""The shapes in which to give ONNX Runtime the operands of an elementwise operator."""

import math
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from mmpred_models.graphs.builder import Value
from mmpred_models.graphs.graph import Shape

Run = tuple[int, tuple[bool, ...]]
"""Neighbouring axes that broadcast alike: their size together, and which operands have them."""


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
