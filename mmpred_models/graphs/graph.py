"""A graph as plain data: ONNX operators, small constants, and the names of the model's weights."""

from base64 import b64decode, b64encode
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Shape = tuple[int, ...]
Arrays = Mapping[str, NDArray[Any]]
Attribute = int | float | list[int]

OPSET = 20
ONNX_TYPES = {"float32": 1, "int64": 7, "bool": 9}
OPERATORS = {
    *("Abs", "Add", "And", "ArgMax", "ArgMin", "Atan", "Cast", "Clip", "Concat", "Cos", "CumSum"),
    *("Div", "Elu", "Equal", "Erf", "Exp", "Expand", "Floor", "Gather", "GatherElements", "Gelu"),
    *("Gemm", "Greater", "GreaterOrEqual", "LayerNormalization", "Less", "LessOrEqual", "Log"),
    *("MatMul", "Max", "Min", "Mod", "Mul", "Neg", "Not", "Or", "Pow", "Reciprocal", "ReduceMax"),
    *("ReduceMean", "ReduceMin", "ReduceSum", "Relu", "Reshape", "Round", "Sigmoid", "Sign", "Sin"),
    *("Slice", "Softmax", "Sqrt", "Sub", "Tanh", "TopK", "Transpose", "Where"),
}
"""All are arithmetic. With these, and only numbers as attributes, a graph can name no file."""


class Untraceable(Exception):
    """The code does something that a graph cannot, so PyTorch must run it."""


class Node(NamedTuple):
    operator: str
    inputs: list[str]
    outputs: list[str]
    attributes: dict[str, Attribute]


class Graph(NamedTuple):
    """Every shape in it is fixed."""

    inputs: dict[str, Shape]
    """All are float32."""
    outputs: list[tuple[str, str]]
    """Each one's name and type."""
    nodes: list[Node]
    constants: Arrays
    weights: list[str]

    def to_json(self) -> dict[str, Any]:
        constants = {
            name: (array.dtype.name, array.shape, b64encode(array.tobytes()).decode())
            for name, array in self.constants.items()
        }
        return self._asdict() | {"constants": constants}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        constants = {
            name: np.frombuffer(b64decode(data), dtype).reshape(shape)
            for name, (dtype, shape, data) in fields["constants"].items()
        }
        nodes = [Node(*node) for node in fields["nodes"]]
        return cls(fields["inputs"], fields["outputs"], nodes, constants, fields["weights"])
