"""Runs a saved model through its graphs, tracing those that it lacks."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from mmpred_models.arguments import Batches, Inputs
from mmpred_models.graphs.graph import Shape, Untraceable
from mmpred_models.graphs.sessions import Session
from mmpred_models.graphs.steps import BATCHES, MOST_POINTS, Crop, Networks, Step, frame_sizes
from mmpred_models.graphs.stored import StoredGraphs
from mmpred_models.saving.folder import SavedModel
from mmpred_models.spec import DataSpec

if TYPE_CHECKING:
    from mmpred_models.graphs.making import GraphMaker

MOST_THREADS = 8


def _threads() -> int:
    """OMP_NUM_THREADS limits them, as it does PyTorch's."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return int(asked) if asked.isdecimal() else min(os.cpu_count() or 1, MOST_THREADS)


def _side_by_side(
    work: Callable[[Inputs], list[NDArray[Any]]], parts: list[Inputs], threads: int
) -> Batches:
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, parts)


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

    def _size(self, inputs: Inputs) -> int | None:
        """The rows to pad its frames to, if a graph takes so many."""
        return next((size for size in self._sizes if inputs.shape[2] <= size <= MOST_POINTS), None)

    def crop(self, windows: Inputs) -> Batches | None:
        """As `Eager.crop`, or None where PyTorch must do it."""
        size = self._size(windows)
        return self._through(windows, size, lambda n: [Crop(n, size, False)]) if size else None

    def run(
        self, inputs: Inputs, noise: NDArray[np.float32], crowds: bool | None
    ) -> Batches | None:
        """As `Eager.run`, or None where PyTorch must do it."""
        samples = noise.shape[1]
        # Beyond the usual samples, futures repeat with equal weights, which each engine would
        # sort in its own order.
        if samples > self.description["samples"] or self.spec.points > MOST_POINTS:
            return None
        if crowds is None:
            return self._through(inputs, inputs.shape[2], lambda n: [Networks(n, samples)], noise)
        if not (size := self._size(inputs)):
            return None
        return self._through(
            inputs, size, lambda n: [Crop(n, size, crowds), Networks(n, samples)], noise
        )

    def _through(
        self, inputs: Inputs, size: int, steps: Callable[[int], list[Step]], *noise: NDArray[Any]
    ) -> Batches | None:
        """`steps` gives those for a batch of some size. The last one gets the `noise` too."""
        windows, (single, batch) = len(inputs), BATCHES
        # Each thread gets whole batches. What is left over is shared out window by window.
        batched = windows - windows % (batch * self.threads)
        parts = [inputs[at : at + batch] for at in range(0, batched, batch)]
        parts += [inputs[at : at + single] for at in range(batched, windows)]
        sessions = {}
        for count in {len(part) for part in parts}:
            wanted = steps(count)
            sessions[count] = list(takewhile(bool, map(self._session, wanted)))
            if len(sessions[count]) < len(wanted):
                return None

        def work(part: Inputs) -> list[NDArray[Any]]:
            count, frames, points, columns = part.shape
            given = np.zeros((count, frames, size, columns), np.float32)
            with np.errstate(over="ignore"):  # Such points are dropped with the other infinite.
                given[:, :, :points] = part
            *first, last = cast(list[Session], sessions[count])
            for session in first:
                [given] = session(given)
            return last(given, *noise)

        if min(self.threads, len(parts)) < 2:
            return map(work, parts)
        return _side_by_side(work, parts, self.threads)
