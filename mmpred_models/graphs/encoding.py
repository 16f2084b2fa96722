"""A graph as the bytes of an ONNX model. The numbers below are those of the fields in onnx.proto.

The `onnx` package is not used, since importing it takes longer than all the rest of loading.
"""

import struct
from typing import Any

from numpy.typing import NDArray

from mmpred_models.graphs.graph import ONNX_TYPES, OPERATORS, OPSET, Arrays, Attribute, Graph, Node

IR_VERSION = 9


def _varint(number: int) -> bytes:
    number, encoded = number % 2**64, bytearray()
    while number > 127:
        encoded.append(number & 127 | 128)
        number >>= 7
    return bytes([*encoded, number])


def _numbers(field: int, *numbers: int) -> bytes:
    return b"".join(_varint(field << 3) + _varint(number) for number in numbers)


def _message(field: int, *parts: bytes) -> bytes:
    return b"".join([_varint(field << 3 | 2), _varint(sum(map(len, parts))), *parts])


def _texts(field: int, *texts: str) -> bytes:
    return b"".join(_message(field, text.encode()) for text in texts)


def _attribute(name: str, value: Attribute) -> bytes:
    if isinstance(value, float):
        content, kind = _varint(2 << 3 | 5) + struct.pack("<f", value), 1
    elif isinstance(value, int):
        content, kind = _numbers(3, value), 2
    else:
        content, kind = _numbers(8, *value), 7
    return _message(5, _texts(1, name), content, _numbers(20, kind))


def _node(node: Node) -> bytes:
    if node.operator not in OPERATORS:
        raise ValueError(f"it has the operator {node.operator!r}")
    wiring = _texts(1, *node.inputs), _texts(2, *node.outputs), _texts(4, node.operator)
    return _message(1, *wiring, *(_attribute(*each) for each in node.attributes.items()))


def _tensor(name: str, array: NDArray[Any]) -> bytes:
    layout = _numbers(1, *array.shape), _numbers(2, ONNX_TYPES[array.dtype.name])
    return _message(5, *layout, _texts(8, name), _message(9, array.tobytes()))


def _port(field: int, name: str, dtype: str, *shape: bytes) -> bytes:
    tensor_type = _message(1, _numbers(1, ONNX_TYPES[dtype]), *shape)
    return _message(field, _texts(1, name), _message(2, tensor_type))


def onnx_bytes(graph: Graph, weights: Arrays) -> bytes:
    arrays = {**graph.constants, **{name: weights[name] for name in graph.weights}}
    inputs = (
        _port(11, name, "float32", _message(2, *(_message(1, _numbers(1, n)) for n in shape)))
        for name, shape in graph.inputs.items()
    )
    body = _message(
        7,
        *map(_node, graph.nodes),
        _texts(2, "mmpred"),
        *(_tensor(*each) for each in arrays.items()),
        *inputs,
        *(_port(12, *output) for output in graph.outputs),
    )
    return _numbers(1, IR_VERSION) + _message(8, _numbers(2, OPSET)) + body
