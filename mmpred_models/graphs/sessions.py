"""A graph, made ready to run in ONNX Runtime."""

import os
from typing import Any

from numpy.typing import NDArray

from mmpred_models.graphs.encoding import onnx_bytes
from mmpred_models.graphs.graph import Arrays, Graph, Untraceable

FATAL_ONLY = 4
SLOWER = [
    *("SkipLayerNormFusion", "MatMulAddFusion"),
    *("GatherSliceToSplitFusion", "GatherToSliceFusion"),
]
"""Optimisations that slow graphs of small tensors down."""


class Session:
    """Each call keeps to one thread, and several threads may call at once."""

    def __init__(self, graph: Graph, weights: Arrays) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It reads this as it is imported.
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, FATAL_ONLY
        options.add_session_config_entry("session.load_model_format", "ONNX")
        try:
            self._session = onnxruntime.InferenceSession(
                onnx_bytes(graph, weights),
                options,
                ["CPUExecutionProvider"],
                disabled_optimizers=SLOWER,
            )
        except Exception as error:  # ONNX Runtime's errors have no base class of their own.
            raise Untraceable(f"ONNX Runtime cannot load its graph: {error}") from error
        self._inputs, self._outputs = list(graph.inputs), [name for name, _ in graph.outputs]

    def __call__(self, *inputs: NDArray[Any]) -> list[NDArray[Any]]:
        return self._session.run(self._outputs, dict(zip(self._inputs, inputs, strict=True)))
