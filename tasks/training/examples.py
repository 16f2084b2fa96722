"""What forecasters and samplers learn from: evidence about the past, with the true poses.

With radar, `encode` stores views of the frozen branches' outputs. View 0 is of every window as
recorded. The others are of the training windows, augmented. Where the simulated library teaches
too, each view ends with other windows drawn from it.
"""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from mmpred_models.body.poses import facing, turned
from mmpred_models.evidence import Evidence, Example, FDMShape
from mmpred_models.forecasting.base import MotionModel
from mmpred_models.saving.storage import write_tensors
from mmpred_models.settings.annotations import Settings
from tasks.runtime.stage import DATA
from tasks.training.augment import Augment
from tasks.training.hardware import fits_on
from tasks.training.motion_augment import MotionAugment
from tasks.training.windows import Windows

TRUTH = ("true_history", "true_future")
TYPICAL_WINDOWS = 2000


def write_view(folder: Path, view: int, batches: list[dict[str, Tensor]]) -> None:
    tensors = {name: torch.cat([batch[name] for batch in batches]) for name in batches[0]}
    write_tensors(folder / f"view-{view:03d}.safetensors", tensors)


def packed(example: Example) -> dict[str, Tensor]:
    """Half precision keeps a pose to half a millimetre."""
    parts = example.evidence._asdict() | dict(
        zip(TRUTH, (example.history, example.future), strict=True)
    )
    return {name: part.half().cpu() for name, part in parts.items() if part is not None}


class Examples:
    def __init__(self, windows: Windows, augment: Augment | None, parts: Path = DATA) -> None:
        self.windows, self.augment, self.training = windows, augment, windows.split("train")
        files = sorted(parts.glob("encoded/view-*.safetensors"))[: None if augment else 1]
        resident = fits_on(windows.device, sum(file.stat().st_size for file in files))
        self.views = [load_file(file, str(windows.device) if resident else "cpu") for file in files]

    @property
    def fdm(self) -> FDMShape | None:
        if not self.views or "dominant" not in (plain := self.views[0]):
            return None
        return FDMShape(plain["dominant"].shape[1], plain["features"].shape[2])

    def _example(self, evidence: Evidence, history: Tensor, future: Tensor) -> Example:
        if not self.windows.spec.face_forward:
            return Example(evidence, history, future)
        turn = facing(evidence.history, self.windows.spec.skeleton)
        seen, history, future = (turned(part, turn) for part in (evidence.history, history, future))
        return Example(Evidence(seen), history, future)

    def _unpacked(self, tensors: dict[str, Tensor]) -> Example:
        parts = {name: part.to(self.windows.device).float() for name, part in tensors.items()}
        history, future = map(parts.pop, TRUTH)
        return self._example(Evidence(**parts), history, future)

    def plain(self, numbers: Tensor) -> Example:
        if self.views:
            return self._unpacked({name: part[numbers] for name, part in self.views[0].items()})
        windows = self.windows
        evidence = Evidence(windows.given_history(numbers))
        return self._example(evidence, windows.history(numbers), windows.future(numbers))

    def augmented(self, numbers: Tensor) -> Example:
        """Of training windows in random order. Supplied poses have errors that are left alone."""
        if views := self.views[1:]:
            rows = torch.searchsorted(self.training, numbers)
            if drawn := self.windows.drawn:
                rows += ~self.windows.is_recorded(numbers) * (numbers % drawn)
            shares = rows.tensor_split(len(views))
            chosen = list(zip(torch.randperm(len(views)).tolist(), shares, strict=True))
            parts = {
                name: [views[i][name][rows].float() for i, rows in chosen] for name in views[0]
            }
            return self._unpacked({name: torch.cat(each) for name, each in parts.items()})
        if self.views or self.windows.given is not self.windows.poses or self.augment is None:
            return self.plain(numbers)
        history, future = self.augment.poses(self.windows, numbers)
        return self._example(Evidence(history), history, future)

    @cached_property
    def typical(self) -> Example:
        return self.augmented(self.windows.training_order()[:TYPICAL_WINDOWS])

    def for_training(self, network: MotionModel, augment: Settings) -> Callable[[Tensor], Example]:
        """Windows' numbers -> what `network` learns from. `augment` is its block's own."""
        vary, pool = MotionAugment(**augment), self.typical
        others, is_recorded = network.learns_from_others, self.windows.is_recorded
        return lambda ids: vary(self.augmented(ids), pool, others, is_recorded(ids))
