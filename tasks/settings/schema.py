"""Every setting, with its type and default. Most are gathered from the classes that take them."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from mmpred_models.arguments import MAX_SAMPLES
from mmpred_models.fdm import FDM
from mmpred_models.refiners import BaseRefiner
from mmpred_models.settings.annotations import Between, Settings, block
from mmpred_models.settings.defaults import Schema, Setting, keywords
from mmpred_models.settings.registry import FORECASTERS, REFINERS, SAMPLERS, classes
from mmpred_models.tpr.pose import PoseRegressor
from mmpred_models.trust.finish import Finish
from mmpred_radar.motion.repertoire import Mixture
from tasks.data.recordings import READERS
from tasks.data.sliding import CloudSettings, WindowSettings
from tasks.data.unlabelled import Unlabelled
from tasks.encode import EncodeSettings
from tasks.pretraining.settings import LibrarySettings, WindowCount
from tasks.scoring.damage import Damage
from tasks.training.augment import Augment
from tasks.training.motion_augment import MotionAugment
from tasks.training.parallel import Parallel
from tasks.training.recipe import Recipe

SEED = Annotated[int, Between(0, 2**31)]


def _one_of(names: Sequence[str | None], default: str | None) -> Setting:
    return Setting(Literal[tuple(names)], default)


def _part(network: Any) -> Schema:
    return {
        "network": Setting(keywords(network)),
        "training": Setting(keywords(Recipe), network.recipe),
    }


def _method(network: Any) -> Schema:
    """Its `sampling` departs from the `plan` that it was trained with, where it is not null."""
    plan = keywords(network.configure)
    return _part(network) | {
        "augment": Setting(keywords(MotionAugment), network.usual_augment),
        "plan": Setting(plan, network.usual_plan),
        "sampling": Setting({name: Setting(each.kind | None, None) for name, each in plan.items()}),
    }


def _forecaster(network: Any, samplers: list[str]) -> Schema:
    return {
        "fdm": Setting(bool, network.usual_fdm),
        "sampler": _one_of([*samplers, None], network.usual_sampler),
        **_method(network),
    }


def _dataset(reader: Any) -> Setting:
    clouds = Setting(keywords(CloudSettings), reader.usual_clouds if reader.has_radar else None)
    protocol = {
        "windows": Setting(keywords(WindowSettings), reader.usual_windows),
        "clouds": clouds,
        "defaults": Setting(dict[str, Any]),
    }
    return Setting(keywords(reader) | protocol, reader.usual_settings)


def _pretraining() -> Setting:
    """Off by default. Its networks are the run's own, so it has only their recipes."""
    epochs = {"pose": 40, "fdm": 12, "forecaster": 3, "sampler": 8}
    rates = {"pose": 0.006, "fdm": 0.004, "forecaster": 0.004, "sampler": 0.006}
    recipes = {
        part: Setting(
            keywords(Recipe), block(epochs=epochs[part], lr=rates[part], validation_windows=1000)
        )
        for part in epochs
    }
    gentle = block(
        motion=block(share=0.8, size=0.03, build=0.0, posture=0.0, stance=0.0, tempo=0.0),
        clouds=block(shift_share=0.0, drop_points=0.5),
    )
    schema = {
        "library": Setting(keywords(LibrarySettings)),
        "mixture": Setting(keywords(Mixture)),
        "seed": Setting(SEED, 0),
        "epoch_windows": Setting(WindowCount, 40_000),
        "adapting_windows": Setting(WindowCount, 16_000),
        "augment": Setting(keywords(Augment), gentle),
        "encode": Setting(keywords(EncodeSettings), block(views=6, bfloat16=True)),
    }
    return Setting(
        schema | {part: Setting({"training": each}) for part, each in recipes.items()}, None
    )


def whole_schema() -> Schema:
    readers, forecasters, samplers = map(classes, (READERS, FORECASTERS, SAMPLERS))
    refiner = Setting(Annotated[Settings, REFINERS], block(name="recall"))
    splits = Setting(Sequence[Literal["validation", "test"]], ("validation", "test"))
    return {
        "dataset": _one_of([*readers], "simulated"),
        "forecaster": _one_of([*forecasters], "gst"),
        "preset": Setting(str | list[str] | None, None),
        "dataset_defaults": Setting(bool, True),
        "history": _one_of(["coarse", "refined", "truth", "supplied"], "refined"),
        "supplied_poses": Setting(str | None, None),
        "left_out": Setting(str | None, None),
        "left_out_actions": Setting(list[str] | None, None),
        "samples": Setting(Annotated[int, Between(1, MAX_SAMPLES)], 10),
        "init_from": Setting(str | None, None),
        "seed": Setting(SEED, 0),
        "device": _one_of(["auto", "cpu", "cuda"], "auto"),
        "parallel": Setting(keywords(Parallel)),
        "datasets": Setting({name: _dataset(reader) for name, reader in readers.items()}),
        "pretraining": _pretraining(),
        "unlabelled": Setting(keywords(Unlabelled), None),
        "augment": Setting(keywords(Augment)),
        "pose": Setting(_part(PoseRegressor)),
        "refine": Setting(_part(BaseRefiner) | {"network": refiner}),
        "fdm": Setting(_part(FDM)),
        "encode": Setting(keywords(EncodeSettings)),
        "forecasters": Setting(
            {name: Setting(_forecaster(each, [*samplers])) for name, each in forecasters.items()}
        ),
        "samplers": Setting({name: Setting(_method(each)) for name, each in samplers.items()}),
        "finish": Setting(keywords(Finish)),
        "evaluation": Setting({"splits": splits, "damage": Setting(keywords(Damage))}),
    }
