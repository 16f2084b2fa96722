"""Runs PyTorch code once, and writes down its operators as a graph.

PyTorch's own exporter takes over ten seconds for each shape, and leaves twice as many nodes. This
takes a fraction of a second, so a model can be traced when it is first used.
"""

import inspect
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

from mmpred_models.graphs.builder import Builder, Value
from mmpred_models.graphs.graph import ONNX_TYPES, Graph, Untraceable
from mmpred_models.graphs.operators import OPERATORS, Result
from mmpred_models.graphs.rewrites import REWRITES

MOST_NODES = 10_000
"""Sampling is unrolled, so a graph grows with every step."""
SHAPE_ONLY = {
    *("new_empty", "new_full", "new_ones", "new_zeros"),
    *("empty_like", "full_like", "ones_like", "zeros_like"),
}
_signature = cache(inspect.signature)


def _layout(tensor: Tensor) -> Result:
    return Result(tuple(tensor.shape), str(tensor.dtype).removeprefix("torch."))


def _memory(tensor: Tensor) -> int:
    return tensor.untyped_storage().data_ptr()


def _tensors(arguments: Sequence[Any]) -> list[Tensor]:
    lists = (each if isinstance(each, list | tuple) else [each] for each in arguments)
    return [each for some in lists for each in some if isinstance(each, Tensor)]


def _takes(function: Callable[..., Any], *args: Any, **kwargs: Any) -> bool:
    try:
        _signature(function).bind(*args, **kwargs)
    except TypeError:
        return False
    return True


class _Tracer(TorchDispatchMode):
    """What depends on no input and no weight is computed now, and becomes a constant."""

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Otherwise PyTorch imports its compiler, which takes a second."""
        return False

    def __init__(self) -> None:
        super().__init__()
        self.builder, self.writes = Builder(), Counter[int]()
        self.known: dict[int, tuple[Tensor, Value, int]] = {}
        """By id: the tensor, so that the id lasts; its value; the writes to its memory so far."""

    def hold(self, tensor: Tensor, name: str, stored: tuple[int, ...] | None = None) -> Value:
        shape, dtype = _layout(tensor)
        if dtype not in ONNX_TYPES:
            raise Untraceable(f"it computes in {dtype}")
        value = Value(name, shape, shape if stored is None else stored, dtype)
        self.known[id(tensor)] = tensor, value, self.writes[_memory(tensor)]
        return value

    def value(self, argument: Any) -> Any:
        if isinstance(argument, list | tuple):
            return [self.value(each) for each in argument]
        if not isinstance(argument, Tensor):
            return argument
        _, value, writes = self.known.get(id(argument), (None, None, 0))
        if writes != self.writes[_memory(argument)]:
            raise Untraceable("it reads a tensor that was changed through another")
        return value or self.builder.constant(argument.numpy(), _layout(argument).dtype)

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = func.overloadpacket.__name__, kwargs or {}
        tensors = _tensors([*args, *kwargs.values()])
        constant = not any(id(t) in self.known or self.writes[_memory(t)] for t in tensors)
        if constant and torch.Tag.nondeterministic_seeded in func.tags:
            raise Untraceable(f"it draws its own noise, with {name}")
        if constant or name in SHAPE_ONLY:
            return func(*args, **kwargs)
        if len(self.builder.nodes) > MOST_NODES:
            raise Untraceable(f"it has over {MOST_NODES:,} operations")
        if name.endswith("_") and not name.endswith("__") and name[:-1] in OPERATORS:
            return self._in_place(getattr(torch.ops.aten, name[:-1]), args, kwargs)
        if name in REWRITES and _takes(REWRITES[name], *args, **kwargs):
            with self:
                if (result := REWRITES[name](*args, **kwargs)) is not NotImplemented:
                    return result
        if name in OPERATORS and _takes(OPERATORS[name], None, None, *args, **kwargs):
            return self._record(OPERATORS[name], func(*args, **kwargs), args, kwargs)
        with self:
            if (result := func.decompose(*args, **kwargs)) is not NotImplemented:
                return result
        raise Untraceable(f"it uses {func}")

    def _in_place(self, pure: Any, args: Any, kwargs: Any) -> Tensor:
        with self:
            result = pure(*args, **kwargs)
        value, target = self.value(result), args[0].copy_(result)
        if value.dtype != _layout(target).dtype:
            raise Untraceable("it changes a tensor in place, from another type")
        self.writes[_memory(target)] += 1
        self.hold(target, value.name, value.stored)
        return target

    def _record(self, operator: Callable[..., Any], result: Any, args: Any, kwargs: Any) -> Any:
        tensors, named = _tensors([result]), {key: self.value(x) for key, x in kwargs.items()}
        held = operator(self.builder, _layout(tensors[0]), *self.value(args), **named)
        for tensor, place in zip(tensors, held if isinstance(held, list) else [held], strict=True):
            self.hold(tensor, *place)
        return result


def trace(
    function: Callable[..., Sequence[Tensor]],
    inputs: Sequence[Tensor],
    weights: Mapping[str, Tensor],
) -> Graph:
    """For inputs of these shapes. Raises `Untraceable`, for one, where it branches on a value."""
    tracer = _Tracer()
    for name, weight in weights.items():
        if _layout(weight).dtype in ONNX_TYPES:
            tracer.hold(weight, name)
    given = [tracer.hold(each, f"input {number}") for number, each in enumerate(inputs)]
    try:
        with torch.inference_mode(), tracer:
            results = function(*inputs)
    except (IndexError, RuntimeError, TypeError, ValueError) as error:
        raise Untraceable(f"it uses an operator in a way that is not covered: {error}") from error
    return tracer.builder.graph(given, tracer.value(results))
