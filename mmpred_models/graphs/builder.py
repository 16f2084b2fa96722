"""Collects a graph's nodes, and spares those that it can, since each costs about a microsecond.

A reshape makes no node until an operator needs it, a repeated computation makes none, and what no
output needs is dropped.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mmpred_models.graphs.graph import ONNX_TYPES, Attribute, Graph, Node, Shape, Untraceable


@dataclass(frozen=True)
class Value:
    """A tensor in the graph."""

    name: str
    shape: Shape
    """As PyTorch sees it."""
    stored: Shape
    """As the graph holds it: the same numbers in the same order."""
    dtype: str

    def viewed(self, shape: Sequence[int]) -> "Value":
        return replace(self, shape=tuple(shape))


def with_size(shape: Shape, axis: int, size: int) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])


class Builder:
    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        """By what each computes."""
        self.constants: dict[str, NDArray[Any]] = {}
        self.picks: dict[str, tuple[Value, NDArray[np.intp]]] = {}
        """Values that are some of another's numbers: that other, and which."""
        self._constant_names: dict[tuple[str, Shape, bytes], str] = {}

    def add(self, operator: str, *inputs: str, **attributes: Attribute) -> str:
        return self.add_many(1, operator, *inputs, **attributes)[0]

    def add_many(
        self, outputs: int, operator: str, *inputs: str, **attributes: Attribute
    ) -> list[str]:
        names = [f"{len(self.nodes)}:{output}" for output in range(outputs)]
        node = Node(operator, list(inputs), names, attributes)
        return self.nodes.setdefault(repr((operator, inputs, attributes)), node).outputs

    def constant(self, values: ArrayLike, dtype: str = "int64") -> Value:
        array = np.array(values, dtype)
        key = dtype, array.shape, array.tobytes()
        name = self._constant_names.setdefault(key, f"={len(self._constant_names)}")
        self.constants[name] = array
        return Value(name, array.shape, array.shape, dtype)

    def integers(self, *numbers: int) -> str:
        return self.constant(numbers).name

    def shaped(self, value: Value, shape: Shape | None = None) -> str:
        """The name of the value when held in that shape: by default, PyTorch's."""
        shape = value.shape if shape is None else shape
        if shape == value.stored:
            return value.name
        if value.name in self.constants:
            return self.constant(self.constants[value.name].reshape(shape), value.dtype).name
        return self.add("Reshape", value.name, self.integers(*shape))

    def typed(self, value: Value | float, dtype: str) -> Value:
        if dtype not in ONNX_TYPES:
            raise Untraceable(f"it computes in {dtype}")
        if not isinstance(value, Value):
            return self.constant(value, dtype)
        if value.dtype == dtype:
            return value
        if value.name in self.constants:
            return self.constant(self.constants[value.name], dtype).viewed(value.shape)
        return replace(value, name=self.add("Cast", value.name, to=ONNX_TYPES[dtype]), dtype=dtype)

    def along(self, value: Value, dim: int) -> tuple[str, Shape, int]:
        """A name, shape and axis in which to work along PyTorch's `dim`."""
        dim %= len(value.shape)
        before = math.prod(value.shape[:dim])
        for axis, size in enumerate(value.stored):
            if size == value.shape[dim] and math.prod(value.stored[:axis]) == before:
                return value.name, value.stored, axis
        return self.shaped(value), value.shape, dim

    def graph(self, inputs: Sequence[Value], outputs: Sequence[Value]) -> Graph:
        results = [(self.shaped(value), value.dtype) for value in outputs]
        needed, nodes = {name for name, _ in results}, list[Node]()
        for node in reversed(self.nodes.values()):
            if needed.intersection(node.outputs):
                needed = needed.difference(node.outputs).union(node.inputs)
                nodes.append(node)
        constants = {name: array for name, array in self.constants.items() if name in needed}
        given = {value.name: value.shape for value in inputs}
        weights = sorted(needed - {"", *constants, *given})
        return Graph(given, results, nodes[::-1], constants, weights)
