"""Slices, permutations and fixed indices all pick numbers, so a chain of them is one node."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from mmpred_models.graphs.builder import Builder, Value, with_size
from mmpred_models.graphs.graph import Shape

Order = NDArray[np.intp]
"""For each number that is picked, its place in the flattened source."""


def _blocks(order: Order, size: int) -> tuple[Shape, Order]:
    """The source as (blocks, rows, width), and the fewest rows to take from every block."""
    jumps = np.flatnonzero(np.diff(order, prepend=-2) != 1)
    width = int(np.gcd.reduce([size, len(order), *jumps, *order[jumps]]))
    rows, all_rows = order[::width] // width, size // width
    most = int(np.gcd(all_rows, len(rows)))
    for blocks in (count for count in range(most, 0, -1) if most % count == 0):
        within = rows.reshape(blocks, -1) - all_rows // blocks * np.arange(blocks)[:, None]
        if (within == within[0]).all():
            break
    return (blocks, all_rows // blocks, width), within[0]


def picked(b: Builder, x: Value, pick: Callable[[Order], Order]) -> tuple[str, Shape]:
    """`pick` does to an array of x's shape what is to be done to x."""
    source, order = b.picks.get(x.name) or (x, np.arange(np.prod(x.shape, dtype=int)))
    order, size = pick(order.reshape(x.shape)).ravel(), int(np.prod(source.shape))
    if not order.size:
        return b.constant([], x.dtype).name, (0,)
    if np.array_equal(order, np.arange(size)):
        return source.name, source.stored
    shape, rows = _blocks(order, size)
    name, stored, axis = b.along(source.viewed(shape if shape[2] > 1 else shape[:2]), 1)
    if len(rows) > 1 and (np.diff(rows) == 1).all():
        name = b.add("Slice", name, *map(b.integers, (rows[0], rows[-1] + 1, axis)))
    else:
        name = b.add("Gather", name, b.constant(rows).name, axis=axis)
    b.picks[name] = source, order
    return name, with_size(stored, axis, len(rows))
