"""The frozen branches' outputs on disk. View 0 is of the plain clouds; later ones are augmented."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from mmpred_models.core.spec import Evidence, FDMShape
from mmpred_models.core.storage import write_tensors

ENCODED = Path("data/encoded")


def write_view(folder: Path, view: int, batches: list[Evidence]) -> None:
    """Half precision keeps a pose to half a millimetre."""
    fields = zip(Evidence._fields, zip(*batches, strict=True), strict=True)
    tensors = {name: torch.cat(parts).half() for name, parts in fields if parts[0] is not None}
    write_tensors(folder / f"view-{view:03d}.safetensors", tensors)


class EvidenceViews:
    """View 0 has a row for every window. The others have one for each of `training`."""

    def __init__(self, training: Tensor, device: torch.device, folder: Path = ENCODED) -> None:
        self.training, self.device = training, device
        self.views = [load_file(path) for path in sorted(folder.glob("view-*.safetensors"))]

    @property
    def fdm(self) -> FDMShape | None:
        plain = self.views[0]
        if "dominant" not in plain:
            return None
        return FDMShape(plain["dominant"].shape[1], plain["features"].shape[2])

    def _evidence(self, tensors: dict[str, Tensor]) -> Evidence:
        return Evidence(**{name: value.to(self.device).float() for name, value in tensors.items()})

    def plain(self, numbers: Tensor) -> Evidence:
        return self._evidence({name: value[numbers] for name, value in self.views[0].items()})

    def augmented(self, numbers: Tensor) -> Evidence:
        """Of training windows in random order, a share from each augmented view."""
        if not (views := self.views[1:]):
            return self.plain(numbers)
        shares = torch.searchsorted(self.training, numbers).tensor_split(len(views))
        chosen = list(zip(torch.randperm(len(views)).tolist(), shares, strict=True))
        return self._evidence(
            {
                name: torch.cat([views[i][name][rows].float() for i, rows in chosen])
                for name in views[0]
            }
        )
