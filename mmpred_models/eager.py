"""Runs a model in plain PyTorch, on any device."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from mmpred_models.arguments import as_float32
from mmpred_models.layers.packing import pack_linears
from mmpred_models.model import Model

# A batch stays within both, so memory does not grow with the number of windows.
BATCH_FUTURES = 320
BATCH_POINTS = 200_000


class Eager:
    def __init__(self, model: Model, device: str = "cpu") -> None:
        self.model, self.device = model.to(device).eval(), torch.device(device)
        pack_linears(self.model, self.device)

    def run(
        self, inputs: NDArray[np.floating], noise: NDArray[np.float32], crowds: bool
    ) -> Iterator[Sequence[NDArray[Any]]]:
        """A `Forecast`'s fields, for one batch of the windows after another."""
        windows, frames, points, _ = inputs.shape
        window_points = frames * max(points, self.model.spec.points)
        step = max(1, min(BATCH_FUTURES // noise.shape[1], BATCH_POINTS // window_points))
        drawn = torch.from_numpy(noise).to(self.device)
        for start in range(0, windows, step):
            with torch.inference_mode():
                batch = torch.from_numpy(as_float32(inputs[start : start + step])).to(self.device)
                fields = [part.cpu().numpy() for part in self.model(batch, drawn, crowds)]
            yield fields
