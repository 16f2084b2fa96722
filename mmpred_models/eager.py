"""Runs a model in plain PyTorch, on any device."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from mmpred_models.arguments import Batches, Inputs, as_float32
from mmpred_models.layers.packing import pack_linears
from mmpred_models.model import Model

# A batch stays within both, so memory does not grow with the number of windows.
BATCH_FUTURES = 320
BATCH_POINTS = 200_000


class Eager:
    def __init__(self, model: Model, device: str = "cpu") -> None:
        self.model, self.device = model.to(device).eval(), torch.device(device)
        pack_linears(self.model, self.device)

    def crop(self, windows: Inputs) -> Batches:
        """Each frame from its own points alone."""
        return self._batches(windows, 1, lambda batch: [self.model.crop(batch, crowds=False)])

    def run(self, inputs: Inputs, noise: NDArray[np.float32], crowds: bool | None) -> Batches:
        """A `Forecast`'s fields. `crowds` is None for what needs no cropping."""
        drawn = torch.from_numpy(noise).to(self.device)

        def forecast(batch: Tensor) -> Sequence[Tensor]:
            read = batch if crowds is None else self.model.crop(batch, crowds)
            return self.model.forecast(read, drawn)

        return self._batches(inputs, noise.shape[1], forecast)

    def _batches(
        self, inputs: Inputs, samples: int, work: Callable[[Tensor], Sequence[Tensor]]
    ) -> Batches:
        windows, frames, points, _ = inputs.shape
        window_points = frames * max(points, self.model.spec.points)
        step = max(1, min(BATCH_FUTURES // samples, BATCH_POINTS // window_points))
        for start in range(0, windows, step):
            with torch.inference_mode():
                batch = torch.from_numpy(as_float32(inputs[start : start + step])).to(self.device)
                outputs = [part.cpu().numpy() for part in work(batch)]
            yield outputs
