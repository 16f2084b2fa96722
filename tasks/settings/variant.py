"""The one model that a run's settings describe, among all that they could."""

import copy

from mmpred_models.saving.description import description_of
from mmpred_models.settings.annotations import Settings
from mmpred_models.spec import DataSpec
from tasks.pretraining.settings import MOTION

FROM_RADAR = ("coarse", "refined")


def part_blocks(params: Settings) -> dict[str, Settings | None]:
    """Each part's settings, with its class's name in its `network`. None for a part left out."""

    def named(section: str, name: str) -> Settings:
        block = params[section][name]
        return block | {"network": {"name": name, **block["network"]}}

    forecaster, history = named("forecasters", params["forecaster"]), params["history"]
    radar, sampler = history in FROM_RADAR, forecaster["sampler"]
    needed = {"pose": radar, "refine": history == "refined", "fdm": radar and forecaster["fdm"]}
    branches = {part: params[part] if used else None for part, used in needed.items()}
    return branches | {"forecaster": forecaster, "sampler": sampler and named("samplers", sampler)}


def sampling_of(params: Settings) -> Settings:
    """How the model samples: each method's `plan`, but for what its `sampling` states."""

    def shipped(block: Settings) -> Settings:
        return block["plan"] | {k: v for k, v in block["sampling"].items() if v is not None}

    blocks = part_blocks(params)
    return {part: (block := blocks[part]) and shipped(block) for part in ("forecaster", "sampler")}


def describe(params: Settings, spec: DataSpec) -> Settings:
    """The description of the model that these settings would export."""
    networks = {part: block and block["network"] for part, block in part_blocks(params).items()}
    return description_of(spec, networks, sampling_of(params), params["samples"], params["finish"])


def in_use(params: Settings) -> Settings:
    """Without the blocks of other datasets, other methods and parts that are left out."""
    blocks, used = part_blocks(params), dict(params)
    sampler = params["forecasters"][params["forecaster"]]["sampler"]
    chosen = {
        "datasets": params["dataset"],
        "forecasters": params["forecaster"],
        "samplers": sampler,
    }
    for section, name in chosen.items():
        used[section] = {name: params[section][name]} if name else {}
    if params["pretraining"]:
        used["datasets"] |= {MOTION: params["datasets"][MOTION]}
    used["datasets"] = {name: each | {"defaults": {}} for name, each in used["datasets"].items()}
    unused = [part for part in ("pose", "refine", "fdm") if not blocks[part]]
    unused += [] if blocks["pose"] else ["encode"]
    return {key: value for key, value in used.items() if key not in unused}


def as_used(params: Settings) -> Settings:
    """What a result is known by: the values in effect, without how they came about."""
    used, sampling = copy.deepcopy(in_use(params)), sampling_of(params)
    for part, section in {"forecaster": "forecasters", "sampler": "samplers"}.items():
        for block in used[section].values():
            block["sampling"] = sampling[part]
    return {key: value for key, value in used.items() if key not in ("preset", "dataset_defaults")}


def standing_alone(params: Settings) -> Settings:
    """For a run's own params.yaml: every value is stated, so no other layer has a say."""
    return in_use(params) | {"preset": None, "dataset_defaults": False}
