"""Everything that training needs to carry on after a crash, in one safetensors file."""

import copy
import math
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.optim import AdamW, Optimizer

from mmpred_models.core.storage import read_tensors, write_tensors
from tasks.training.hardware import fastest_dtype
from tasks.training.muon import Muon, suits
from tasks.training.recipe import Recipe

CURVE_COLUMNS = ("epoch", "loss", "validation")


def _optimisers(parameters: list[Tensor], recipe: Recipe, device: torch.device) -> list[Optimizer]:
    matrices = [each for each in parameters if recipe.optimiser == "muon" and suits(each)]
    others = [each for each in parameters if all(each is not matrix for matrix in matrices)]
    adam = AdamW(others, recipe.lr, weight_decay=recipe.weight_decay, fused=True)
    if not matrices:
        return [adam]
    return [adam, Muon(matrices, recipe.lr, recipe.weight_decay, fastest_dtype(device))]


class TrainingState:
    def __init__(self, network: nn.Module, recipe: Recipe, device: torch.device) -> None:
        self.network = network.to(device)
        self.average = copy.deepcopy(network).eval().requires_grad_(False)
        self.best = copy.deepcopy(self.average)
        self.optimisers = _optimisers(list(network.parameters()), recipe, device)
        self.curve: list[list[float]] = []
        """A row of CURVE_COLUMNS for each validation so far."""
        self.epochs_done = self.steps_done = 0
        self.seconds = 0.0

    @property
    def best_score(self) -> float:
        return min((score for *_, score in self.curve), default=math.inf)

    def record(self, loss: float, score: float) -> None:
        if score < self.best_score:
            self.best.load_state_dict(self.average.state_dict())
        self.curve.append([self.epochs_done, loss, score])

    def _networks(self) -> nn.Module:
        return nn.ModuleDict({"network": self.network, "average": self.average, "best": self.best})

    def save(self, path: Path) -> None:
        tensors: dict[str, Tensor] = dict(self._networks().state_dict())
        for number, optimiser in enumerate(self.optimisers):
            for index, moments in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser{number}.{index}.{key}": moments[key] for key in moments}
        tensors["curve"] = torch.tensor(self.curve, dtype=torch.float64)
        done = [self.epochs_done, self.steps_done, self.seconds]
        tensors["done"] = torch.tensor(done, dtype=torch.float64)
        path.parent.mkdir(exist_ok=True)
        partial = path.with_suffix(".partial")
        try:
            write_tensors(partial, tensors)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

    def restore(self, path: Path) -> None:
        tensors = read_tensors(path)
        self.curve = tensors.pop("curve").tolist()
        epochs, steps, self.seconds = tensors.pop("done").tolist()
        self.epochs_done, self.steps_done = int(epochs), int(steps)
        for number, optimiser in enumerate(self.optimisers):
            saved = optimiser.state_dict()
            for key in [key for key in tensors if key.startswith(f"optimiser{number}.")]:
                _, index, name = key.split(".")
                saved["state"].setdefault(int(index), {})[name] = tensors.pop(key).clone()
            optimiser.load_state_dict(saved)
        self._networks().load_state_dict(tensors)
