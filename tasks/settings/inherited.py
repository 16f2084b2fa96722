"""The settings that fine-tuning takes from its model, so that a model folder alone is enough."""

from pathlib import Path

from mmpred_models.model import Model
from mmpred_models.saving.storage import DESCRIPTION
from mmpred_models.settings.annotations import Settings
from tasks.runtime.yaml_files import flatten
from tasks.settings.layers import Overrides


def _network(place: str, network: Settings | None) -> Overrides:
    return {
        k: v for k, v in flatten(network or {}, f"{place}.network.") if k != f"{place}.network.name"
    }


def inherited(folder: Path) -> Overrides:
    """Its methods, and each network's sizes. `manifest` names a folder that is no model."""
    if not (folder / DESCRIPTION).is_file():
        return {}
    model = Model.load(folder).description
    forecaster, sampler = model["forecaster"]["name"], (model["sampler"] or {}).get("name")
    overrides = {"forecaster": forecaster, f"forecasters.{forecaster}.sampler": sampler}
    if model["pose"]:
        overrides[f"forecasters.{forecaster}.fdm"] = model["fdm"] is not None
    if model["refine"]:
        overrides["refine.network.name"] = model["refine"]["name"]
    for part in ("pose", "refine", "fdm"):
        overrides |= _network(part, model[part])
    overrides |= _network(f"forecasters.{forecaster}", model["forecaster"])
    return overrides | _network(f"samplers.{sampler}", model["sampler"])
