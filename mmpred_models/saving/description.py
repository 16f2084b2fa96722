"""What model.json holds: what inference needs, and nothing that only training reads."""

from mmpred_models.fdm import FDM
from mmpred_models.saving.folder import FORMAT
from mmpred_models.settings.annotations import KeywordsOf, NamedIn, Settings, TrainingOnly
from mmpred_models.settings.defaults import Setting, block_of
from mmpred_models.settings.registry import FORECASTERS, REFINERS, SAMPLERS
from mmpred_models.spec import DataSpec
from mmpred_models.tpr.pose import PoseRegressor

PARTS: dict[str, KeywordsOf | NamedIn] = {
    "pose": KeywordsOf(PoseRegressor),
    "refine": REFINERS,
    "fdm": KeywordsOf(FDM),
    "forecaster": FORECASTERS,
    "sampler": SAMPLERS,
}
"""The networks, by the name of the stage that trains each."""


def description_of(
    spec: DataSpec, parts: Settings, sampling: Settings, samples: int, finish: Settings
) -> Settings:
    """`sampling` has the forecaster's and the sampler's. `samples` are calibrated for."""
    how = {"sampling": sampling, "samples": samples, "finish": finish}
    return {"format": FORMAT, "spec": spec.to_dict(), **parts, **how}


def _for_inference(block: Settings, setting: Setting) -> Settings:
    schema = setting.schema(block)
    return {
        name: _for_inference(value, schema[name]) if schema[name].is_block and value else value
        for name, value in block.items()
        if TrainingOnly not in schema[name].markers
    }


def for_inference(description: Settings) -> Settings:
    return description | {
        part: description[part] and _for_inference(description[part], block_of(kind))
        for part, kind in PARTS.items()
    }
