"""A model's graphs, each of which is kept only if it agrees with PyTorch on a trial."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from mmpred_models.errors import InputError
from mmpred_models.graphs.graph import Graph, Untraceable
from mmpred_models.graphs.sessions import Session
from mmpred_models.graphs.steps import BATCHES, USUAL_POINTS, Crop, Networks, Step, frame_sizes
from mmpred_models.graphs.stored import StoredGraphs
from mmpred_models.graphs.tracing import trace
from mmpred_models.model import Model
from mmpred_models.saving.folder import FORMAT, SavedModel

TOLERANCE = 1e-4
MOST_WEIGHTS = 8_000_000
"""A larger model spends its time on arithmetic, which PyTorch shares among the cores."""
BUILT_IN = ("mmpred_models.", "torch.")


class GraphMaker:
    def __init__(self, model: Model) -> None:
        self.model, self.tensors = model, model.state_dict(keep_vars=True)
        self.weights = {name: tensor.numpy() for name, tensor in self.tensors.items()}

    def _windows(self, batch: int, points: int, random: torch.Generator) -> Tensor:
        """Something like a person, with a neighbour and some padding."""
        spec = self.model.spec
        if self.model.branches is None:
            sway = torch.randn(batch, spec.history, spec.joints, 3, generator=random)
            return torch.tensor(spec.source.mean_pose) + 0.02 * sway
        clouds = 0.3 * torch.randn(batch, spec.radar_frames, points, 5, generator=random)
        clouds += torch.tensor([*spec.source.home, 0, 2])
        clouds[:, :, ::3, 0] += 1.5
        clouds[:, :, ::7] = 0
        return clouds

    def _inputs(self, step: Step, seed: int) -> list[Tensor]:
        random = torch.Generator().manual_seed(seed)
        if isinstance(step, Crop):
            return [self._windows(step.batch, step.points, random)]
        noise = torch.randn(self.model.noise_shape(step.samples), generator=random)
        return [self._windows(step.batch, self.model.spec.points, random), noise]

    def make(self, step: Step) -> tuple[Graph, Session]:
        """Raises `Untraceable`, with the reason."""
        if not all(type(each).__module__.startswith(BUILT_IN) for each in self.model.modules()):
            raise Untraceable("it has a project's own code, whose changes a graph would miss")
        if sum(each.size for each in self.weights.values()) > MOST_WEIGHTS:
            raise Untraceable("it is so large that a graph would gain nothing")

        def function(*inputs: Tensor) -> tuple[Tensor, ...]:
            if isinstance(step, Crop):
                return (self.model.crop(inputs[0], step.crowds),)
            return self.model.forecast(*inputs)

        graph = trace(function, self._inputs(step, seed=0), self.tensors)
        session, trial = Session(graph, self.weights), self._inputs(step, seed=1)
        with torch.inference_mode():
            pairs = zip(session(*(x.numpy() for x in trial)), function(*trial), strict=True)
        if not all(np.allclose(ours, theirs, 0, TOLERANCE) for ours, theirs in pairs):
            raise Untraceable(f"its graph differs from PyTorch by more than {TOLERANCE:g}")
        return graph, session


def save_graphs(folder: Path) -> str:
    """Save the graphs that the model usually needs in its folder. Says what was done."""
    saved = SavedModel.read(folder)
    if saved.description["format"] < FORMAT:
        raise InputError(f"{folder} has an earlier format, which holds no graphs")
    model = Model.of(saved)
    maker, samples = GraphMaker(model), saved.description["samples"]
    steps: list[Step] = [Networks(batch, samples) for batch in BATCHES]
    if model.branches and model.spec.points <= USUAL_POINTS:
        steps += [
            Crop(batch, points, crowds)
            for batch in BATCHES
            for points in frame_sizes(model.spec.points, USUAL_POINTS)
            for crowds in (False, True)
        ]
    try:
        graphs = {repr(step): maker.make(step)[0].to_json() for step in steps}
    except Untraceable as reason:
        return f"Saved no graphs, so PyTorch will run this model: {reason}."
    StoredGraphs(model.noise_shape(samples), graphs).write(saved)
    return "Saved the model's graphs, so it forecasts without importing PyTorch."
