"""Graphs in a model's folder, which spare importing PyTorch to trace them again.

They hold no weights, and are used only with the description, weights and code that made them.
"""

import gzip
import hashlib
import json
import zlib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from mmpred_models.graphs.graph import Graph, Shape
from mmpred_models.graphs.steps import Step
from mmpred_models.saving.folder import SavedModel

GRAPHS = "graphs.gz"
MOST_BYTES = 50_000_000
"""Unpacked. The default model's graphs take under one megabyte."""


@cache
def _code_digest() -> bytes:
    """Of the text, so that a checkout's line endings make no difference."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix)
    return hashlib.sha256("".join(file.read_text("utf-8") for file in files).encode()).digest()


def _origin(saved: SavedModel, graphs: bytes) -> bytes:
    digest = hashlib.sha256(_code_digest() + json.dumps(saved.description).encode() + graphs)
    for name, array in sorted(saved.weights.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(array.ravel().data)
    return digest.hexdigest().encode()


class StoredGraphs(NamedTuple):
    noise_shape: Shape
    graphs: dict[str, Any]
    """As JSON, by the step."""

    def get(self, step: Step) -> Graph | None:
        try:
            return Graph.from_json(self.graphs[repr(step)])
        except (KeyError, TypeError, ValueError, AttributeError):
            return None

    def write(self, saved: SavedModel) -> None:
        """A line with the digest, and a line of JSON."""
        text = json.dumps(self._asdict(), separators=(",", ":")).encode()
        content = b"\n".join([_origin(saved, text), text])
        (saved.folder / GRAPHS).unlink(missing_ok=True)  # It may be a link into DVC's cache.
        (saved.folder / GRAPHS).write_bytes(gzip.compress(content, mtime=0))

    @classmethod
    def read(cls, saved: SavedModel) -> Self | None:
        """None if they are missing, stale or damaged. The model is then traced afresh."""
        try:
            with gzip.open(saved.folder / GRAPHS) as file:
                origin, _, text = file.read(MOST_BYTES).partition(b"\n")
            return cls(**json.loads(text)) if origin == _origin(saved, text) else None
        except (OSError, EOFError, zlib.error, ValueError, TypeError, RecursionError):
            return None
