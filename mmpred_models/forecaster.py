"""The public interface: NumPy in, NumPy out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from mmpred_models.core.errors import InputError
from mmpred_models.core.packing import pack_linears
from mmpred_models.core.points import POINT_COLUMNS
from mmpred_models.core.spec import DataSpec
from mmpred_models.model import Model
from mmpred_models.stream import Stream

MAX_SAMPLES = 1000
MAX_POINTS = 100_000
# A batch stays within both, so memory does not grow with the number of windows.
BATCH_FUTURES = 320
BATCH_POINTS = 200_000


@dataclass(frozen=True)
class Forecast:
    """Poses are in metres from the pelvis: x right as the radar sees it, y forward, z up."""

    futures: NDArray[np.float32]
    """(windows, samples, future frames, joints, 3)."""
    history: NDArray[np.float32]
    """(windows, history frames, joints, 3): the estimated past."""
    weights: NDArray[np.float32]
    """(windows, samples): each future's probability, likeliest first."""
    seen: NDArray[np.bool_]
    """(windows,): whether someone was moving. Where nobody was, the poses mean nothing."""


class Forecaster:
    def __init__(self, model: Model, device: str = "cpu") -> None:
        self.model = model.to(device).eval()
        self.device = torch.device(device)
        pack_linears(self.model, self.device)

    @classmethod
    def load(cls, folder: str | Path, device: str = "cpu") -> Self:
        return cls(Model.load(Path(folder)), device)

    @property
    def spec(self) -> DataSpec:
        """The skeleton, frame period and window lengths that the model was trained for."""
        return self.model.spec

    def predict(self, radar: ArrayLike, samples: int = 10, seed: int = 0) -> Forecast:
        """Forecast from raw frames (windows, frames, points, 5), padded with all-zero rows.

        Every window gets the same noise, so its forecast does not depend on the other windows.
        """
        radar = self._checked(radar)
        noise = self.noise(samples, seed)
        spec, (windows, frames, points, _) = self.spec, radar.shape
        forecast = Forecast(
            np.empty((windows, samples, spec.future, spec.joints, 3), np.float32),
            np.empty((windows, spec.history, spec.joints, 3), np.float32),
            np.empty((windows, samples), np.float32),
            np.empty(windows, bool),
        )
        window_points = frames * max(points, spec.points)
        step = max(1, min(BATCH_FUTURES // samples, BATCH_POINTS // window_points))
        with torch.inference_mode():
            for start in range(0, windows, step):
                rows = slice(start, start + step)
                batch = torch.from_numpy(radar[rows].astype(np.float32)).to(self.device)
                for whole, part in zip(
                    vars(forecast).values(), self.model(batch, noise), strict=True
                ):
                    whole[rows] = part.cpu().numpy()
        return forecast

    def stream(self, samples: int = 10, seed: int = 0, period_s: float | None = None) -> Stream:
        """Forecast as frames arrive. `period_s` is the radar's, if it differs from the model's."""
        return Stream(self, samples, seed, self.spec.period_s if period_s is None else period_s)

    def noise(self, samples: int, seed: int) -> torch.Tensor:
        """All of a forecast's randomness. It is the same on every device."""
        if not 1 <= samples <= MAX_SAMPLES:
            raise InputError(f"samples is {samples}, but must be from 1 to {MAX_SAMPLES}")
        shape = self.model.noise_shape(samples)
        noise = np.random.default_rng(seed).standard_normal(shape, np.float32)
        return torch.from_numpy(noise).to(self.device)

    def _checked(self, radar: ArrayLike) -> NDArray[np.floating]:
        radar, frames = np.asarray(radar), self.spec.radar_frames
        if radar.ndim != 4 or (radar.shape[1], radar.shape[3]) != (frames, len(POINT_COLUMNS)):
            raise InputError(
                f"radar has shape {radar.shape}, but the model takes (windows, {frames}, points, "
                f"5): frames {self.spec.period_s:g} s apart, of {', '.join(POINT_COLUMNS)}"
            )
        if radar.shape[2] > MAX_POINTS:
            raise InputError(
                f"radar has {radar.shape[2]} points a frame; the limit is {MAX_POINTS}"
            )
        return radar
