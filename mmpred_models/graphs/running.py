"""Runs a saved model through its graphs, tracing those that it lacks."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mmpred_models.graphs.graph import Shape, Untraceable
from mmpred_models.graphs.sessions import Session
from mmpred_models.graphs.steps import BATCHES, MOST_POINTS, Crop, Networks, Step, frame_sizes
from mmpred_models.graphs.stored import StoredGraphs
from mmpred_models.saving.folder import SavedModel
from mmpred_models.spec import DataSpec

if TYPE_CHECKING:
    from mmpred_models.graphs.making import GraphMaker

MOST_THREADS = 8
FEWEST_BATCHED = 5
"""Fewer windows than this are quicker one by one than as a batch with empty places."""


def _threads() -> int:
    """OMP_NUM_THREADS limits them, as it does PyTorch's."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return int(asked) if asked.isdecimal() else min(os.cpu_count() or 1, MOST_THREADS)


class Graphs:
    def __init__(self, saved: SavedModel) -> None:
        self.saved, self.stored = saved, StoredGraphs.read(saved)
        # Building the model checks it. One with stored graphs was built to make them.
        self.description = saved.description if self.stored else self._maker.model.description
        self.spec, self.threads = DataSpec.from_dict(self.description["spec"]), _threads()
        self._sizes = frame_sizes(max(self.spec.points, 1), MOST_POINTS)
        self._sessions: dict[Step, Session | None] = {}

    @cached_property
    def _maker(self) -> "GraphMaker":
        from mmpred_models.graphs.making import GraphMaker
        from mmpred_models.model import Model

        return GraphMaker(Model.of(self.saved))

    def noise_shape(self, samples: int) -> Shape:
        if not self.stored:
            return self._maker.model.noise_shape(samples)
        draws, _, *each = self.stored.noise_shape
        return draws, samples, *each

    def _make_session(self, step: Step) -> Session | None:
        with suppress(Untraceable):
            if self.stored and (graph := self.stored.get(step)):
                return Session(graph, self.saved.weights)
        with suppress(Untraceable):
            return self._maker.make(step)[1]
        return None

    def _session(self, step: Step) -> Session | None:
        if step not in self._sessions:
            self._sessions[step] = self._make_session(step)
        return self._sessions[step]

    def run(
        self, inputs: NDArray[np.floating], noise: NDArray[np.float32], crowds: bool
    ) -> Iterator[Sequence[NDArray[Any]]] | None:
        """As `Eager.run`, or None where PyTorch must do it."""
        samples, windows, (frames, points, columns) = noise.shape[1], len(inputs), inputs.shape[1:]
        takes_radar = self.description["pose"] is not None
        size = next((n for n in self._sizes if points <= n <= MOST_POINTS), None)
        # Beyond the usual samples, futures repeat with equal weights, which each engine would
        # sort in its own order.
        if samples > self.description["samples"] or (takes_radar and not size):
            return None
        batch = BATCHES[windows >= FEWEST_BATCHED]
        if not (networks := self._session(Networks(batch, samples))):
            return None
        crop = self._session(Crop(batch, size, crowds)) if takes_radar and size else None
        if takes_radar and not crop:
            return None

        def forecast(start: int) -> list[NDArray[Any]]:
            part = inputs[start : start + batch]
            padded = np.zeros((batch, frames, size if crop and size else points, columns), "f4")
            with np.errstate(over="ignore"):  # Such points are dropped with the other infinite.
                padded[: len(part), :, :points] = part
            fields = networks(crop(padded)[0] if crop else padded, noise)
            return fields if len(part) == batch else [field[: len(part)] for field in fields]

        starts = range(0, windows, batch)
        return self._side_by_side(forecast, starts) if len(starts) > 1 else map(forecast, starts)

    def _side_by_side(self, work: Any, starts: range) -> Iterator[Sequence[NDArray[Any]]]:
        if self.threads < 2:
            yield from map(work, starts)
            return
        with ThreadPoolExecutor(self.threads) as pool:
            yield from pool.map(work, starts)
