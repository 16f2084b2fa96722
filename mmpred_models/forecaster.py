"""The public interface: NumPy in, NumPy out."""

import math
from functools import cached_property, lru_cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mmpred_models.arguments import Inputs, frame_period, numbers, sample_count, whole_number
from mmpred_models.body.skeleton import LARGEST_POSE_M
from mmpred_models.clouds.points import MAX_POINTS, POINT_COLUMNS
from mmpred_models.errors import InputError
from mmpred_models.forecast import Forecast
from mmpred_models.graphs.running import Graphs
from mmpred_models.saving.folder import SavedModel, find_model
from mmpred_models.spec import DataSpec
from mmpred_models.stream import Stream

if TYPE_CHECKING:
    from mmpred_models.eager import Eager
    from mmpred_models.model import Model


@lru_cache(maxsize=1)
def _noise(shape: tuple[int, ...], seed: int) -> NDArray[np.float32]:
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def _eager(model: "Model | SavedModel", device: str = "cpu") -> "Eager":
    """PyTorch takes a second to import, and a model with saved graphs seldom needs it."""
    from mmpred_models.eager import Eager
    from mmpred_models.model import Model

    return Eager(Model.of(model) if isinstance(model, SavedModel) else model, device)


class Forecaster:
    """Given a `Model`, it runs that very module in PyTorch. `load` gives a faster one."""

    def __init__(self, model: "Model | SavedModel | Graphs", device: str = "cpu") -> None:
        self._graphs = model if isinstance(model, Graphs) else None
        if not isinstance(model, Graphs):
            self._eager = _eager(model, device)
        self._source = source = self._graphs or self.model
        self.spec: DataSpec = source.spec
        """The skeleton, frame period and window lengths that the model was trained for."""
        self.takes_radar: bool = source.description["pose"] is not None
        """If not, the model was trained on true or supplied poses, and takes poses."""
        self.has_path: bool = source.description.get("places") is not None
        """Whether it has learnt where poses take the pelvis. If not, paths are straight lines."""

    @classmethod
    def load(cls, folder: str | Path, device: str = "cpu", *, graphs: bool = True) -> Self:
        """`general` is the model that comes with mmpred, unless a folder has that name.

        On a CPU it runs as graphs in ONNX Runtime where it can, and otherwise in PyTorch.
        """
        saved = SavedModel.read(find_model(folder))
        fast = graphs and str(device) == "cpu" and find_spec("onnxruntime")
        return cls(Graphs(saved) if fast else saved, device)

    @cached_property
    def _eager(self) -> "Eager":
        assert self._graphs
        return _eager(self._graphs.saved)

    @property
    def model(self) -> "Model":
        """In PyTorch. Graphs do not see hooks or changes: for those, use `Forecaster(model)`."""
        return self._eager.model

    def require_radar(self) -> Self:
        if not self.takes_radar:
            raise InputError(
                f"this model of {self.spec.dataset} takes poses, not radar frames. Give it poses "
                "through Forecaster.predict, or train one with `history: refined`."
            )
        return self

    def predict(
        self, radar: ArrayLike, samples: int = 10, seed: int = 0, *, crowds: bool = True
    ) -> Forecast:
        """Forecast from raw frames (windows, frames, points, 5), padded with all-zero rows.

        A model that does not take radar takes poses (windows, history frames, joints, 3).
        Every window gets the same noise, so its forecast does not depend on the other windows.
        Where each window is known to show one person, `crowds=False` saves looking for others.
        """
        if self.takes_radar:
            return self._forecast(self._checked(radar), samples, seed, bool(crowds))
        return self._forecast(self._checked_poses(radar), samples, seed, None)

    def crop(self, frames: NDArray[np.float32]) -> NDArray[np.float32]:
        """One person's frames (frames, any, 5) -> (frames, the model's points, 5).

        `predict_cropped` of these is `predict` with `crowds=False`. Where windows share frames,
        that saves cropping each again and again.
        """
        count, points, columns = frames.shape
        length = self.spec.radar_frames
        windows = np.zeros((math.ceil(count / length), length, points, columns), np.float32)
        windows.reshape(len(windows) * length, points, columns)[:count] = frames
        batches = (self._graphs and self._graphs.crop(windows)) or self._eager.crop(windows)
        return np.concatenate([cropped for [batch] in batches for cropped in batch])[:count]

    def predict_cropped(self, windows: NDArray[np.float32], samples: int, seed: int) -> Forecast:
        return self._forecast(windows, samples, seed, None)

    def _forecast(self, inputs: Inputs, samples: int, seed: int, crowds: bool | None) -> Forecast:
        noise = self.noise(samples, seed)
        batches = self._graphs.run(inputs, noise, crowds) if self._graphs else None
        spec, windows, samples = self.spec, len(inputs), noise.shape[1]
        forecast = Forecast(
            np.empty((windows, samples, spec.future, spec.joints, 3), np.float32),
            np.empty((windows, spec.history, spec.joints, 3), np.float32),
            np.empty((windows, samples), np.float32),
            np.empty((windows, spec.future, spec.joints), np.float32),
            np.empty(windows, bool),
            np.empty((windows, spec.history, 3), np.float32),
            np.empty((windows, samples, spec.future, 3), np.float32),
            np.empty((windows, spec.future), np.float32),
            np.empty(windows, bool),
        )
        start = 0
        for fields in batches or self._eager.run(inputs, noise, crowds):
            rows = slice(start, start := start + len(fields[0]))
            for whole, part in zip(vars(forecast).values(), fields, strict=True):
                whole[rows] = part
        return forecast

    def stream(self, samples: int = 10, seed: int = 0, period_s: float | None = None) -> Stream:
        """Forecast as frames arrive. `period_s` is the radar's, if it differs from the model's."""
        period_s = self.spec.period_s if period_s is None else frame_period(period_s)
        self.require_radar().noise(samples, seed)  # Bad arguments fail now, not a second later.
        return Stream(partial(self.predict, samples=samples, seed=seed), self.spec, period_s)

    def noise(self, samples: int, seed: int) -> NDArray[np.float32]:
        """All of a forecast's randomness. It is the same on every device."""
        shape = self._source.noise_shape(sample_count(samples))
        return _noise(shape, whole_number("seed", seed)).copy()

    def _checked_poses(self, poses: ArrayLike) -> NDArray[np.floating]:
        poses, spec = numbers("poses", poses), self.spec
        if poses.shape[1:] != (spec.history, spec.joints, 3):
            raise InputError(
                f"the input has shape {poses.shape}, but this model takes poses (windows, "
                f"{spec.history}, {spec.joints}, 3), {spec.period_s:g} s apart, in metres"
            )
        if len(broken := np.argwhere(~np.isfinite(poses))):
            raise InputError(f"window {broken[0, 0]} has a pose that is not finite")
        if len(poses) and (extent := np.ptp(poses, axis=2).max()) > LARGEST_POSE_M:
            raise InputError(f"a pose spans {extent:.4g}, so the poses are not in metres")
        return poses

    def _checked(self, radar: ArrayLike) -> NDArray[np.floating]:
        radar, frames = numbers("radar", radar), self.spec.radar_frames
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
