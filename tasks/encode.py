"""Stage: run the frozen branches once, so that forecasters train without them."""

from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from mmpred_models.branches import Branches
from mmpred_models.core.packing import pack_linears
from mmpred_models.core.settings import Count, Size
from mmpred_models.core.spec import Evidence
from mmpred_models.core.storage import read_description, read_weights
from tasks.runtime.stage import Stage, run_stage
from tasks.training.augment import Augment
from tasks.training.evidence import write_view
from tasks.training.hardware import pick_device
from tasks.training.loop import seed_everything
from tasks.training.windows import Windows


@dataclass(frozen=True, kw_only=True)
class EncodeSettings:
    views: Count
    """Augmented views of each training window. They err about as much as new windows do."""
    batch: Size


@torch.inference_mode()
def encode(stage: Stage) -> None:
    settings, augment = (
        EncodeSettings(**stage.setting("encode")),
        Augment(**stage.setting("augment")),
    )
    windows = Windows(pick_device(stage.setting("device")))
    parts = {name: read_description(Path("data", name)) for name in ("pose", "refine", "fdm")}
    branches = Branches(windows.spec, **parts).to(windows.device)
    for name, part in branches.named_children():
        read_weights(Path("data", name), part)

    pack_linears(branches, windows.device)

    def evidence(numbers: Tensor, view: int) -> Evidence:
        clouds = windows.clouds(numbers, branches.points)
        return branches(augment(clouds) if view else clouds)

    stage.output().mkdir()
    for view in range(1 + settings.views):
        seed_everything(stage.setting("seed"), stage.name, view)
        numbers = windows.split("train") if view else torch.arange(len(windows.table))
        batches = [evidence(batch, view) for batch in numbers.split(settings.batch)]
        write_view(stage.output(), view, batches)
        stage.log(f"View {view + 1}/{1 + settings.views}: {len(numbers):,} windows")


if __name__ == "__main__":
    run_stage(encode)
