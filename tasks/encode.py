"""Stage: run the frozen branches once, so that forecasters train without them."""

from dataclasses import dataclass

import torch
from torch import Tensor

from mmpred_models.body.poses import nearer_side
from mmpred_models.branches import Branches
from mmpred_models.evidence import Example
from mmpred_models.layers.memory import reuse_freed_memory
from mmpred_models.layers.packing import pack_linears
from mmpred_models.saving.storage import read_description, read_weights, write_network
from mmpred_models.settings.annotations import Count, Size
from tasks.runtime.stage import Stage, run_stage
from tasks.training.augment import Augment, as_recorded
from tasks.training.examples import packed, write_view
from tasks.training.hardware import fastest_dtype
from tasks.training.loop import seed_everything
from tasks.training.mixed import windows_of


@dataclass(frozen=True, kw_only=True)
class EncodeSettings:
    views: Count = 8
    """Augmented views of each training window. They err about as much as new windows do."""
    batch: Size = 128
    bfloat16: bool = False
    """For the augmented views, on hardware that has it: quicker for large branches."""


@torch.inference_mode()
def encode(stage: Stage) -> None:
    stage.output().mkdir()
    parts = {name: read_description(stage.parts / name) for name in ("pose", "refine", "fdm")}
    if parts["pose"] is None:
        write_network(stage.output(), None, None)
        stage.log("Not used by this variant")
        return
    settings = EncodeSettings(**stage.settings["encode"])
    # What forecasters learn from must run forwards.
    augment = Augment(**stage.settings["augment"] | {"reverse": 0})
    windows = windows_of(stage)
    branches = Branches(windows.spec, **parts).to(windows.device)
    for name, part in branches.named_children():
        read_weights(stage.parts / name, part)

    mixed = settings.bfloat16 and fastest_dtype(windows.device) == torch.bfloat16
    if not mixed:
        pack_linears(branches, windows.device)
    reuse_freed_memory()

    def encoded(ids: Tensor, view: int) -> dict[str, Tensor]:
        clouds, *truth = (augment.radar if view else as_recorded)(windows, ids, branches.points)
        with torch.autocast(windows.device.type, torch.bfloat16, enabled=mixed and view > 0):
            evidence, spec = branches(clouds), windows.spec
        if (either := windows.either_side(ids)).any():
            motion = nearer_side(evidence.history, torch.cat(truth, 1), either, spec.skeleton)
            truth = motion.split([spec.history, spec.future], 1)
        return packed(Example(evidence, *truth))

    for view in range(1 + settings.views):
        seed_everything(stage.settings["seed"], stage.name, view)
        own = windows.split("train") if view else torch.arange(windows.library_start)
        numbers = torch.cat([own, windows.library_draw() if view else windows.library_sample()])
        batches = [encoded(batch, view) for batch in numbers.split(settings.batch)]
        write_view(stage.output(), view, batches)
        stage.log(f"View {view + 1}/{1 + settings.views}: {len(numbers):,} windows")


if __name__ == "__main__":
    run_stage(encode)
