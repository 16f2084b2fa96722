"""What each stage uses: its share of the settings, and the code that it imports.

`manifest` writes each plan to a file that the stage depends on. So a change, in whichever layer
and in whichever installation, reruns exactly the stages that it reaches.
"""

from collections.abc import Iterator

import grimp

from mmpred_models.saving.description import PARTS
from mmpred_models.settings.annotations import NamedIn, Settings
from mmpred_models.settings.registry import ENCODERS, EXTENSIONS, modules
from tasks.data.recordings import READERS, reader_settings
from tasks.runtime.code import PACKAGES, source_digests
from tasks.settings.variant import as_used, part_blocks, sampling_of

NETWORKS_BUILT = {
    "train_pose": ["pose"],
    "train_refine": ["pose", "refine"],
    "train_fdm": ["fdm"],
    "encode": ["pose", "refine", "fdm"],
    "train_forecaster": ["forecaster"],
    "train_sampler": ["forecaster", "sampler"],
} | {stage: [*PARTS] for stage in ("export", "evaluate", "report")}
"""The parts that a stage finds by name, whose modules its imports therefore do not show."""


def stage_settings(params: Settings) -> dict[str, Settings]:
    """A stage that this variant does not use has none."""

    def pick(source: Settings, *keys: str) -> Settings:
        return {key: source[key] for key in keys}

    dataset, blocks = params["datasets"][params["dataset"]], part_blocks(params)

    def training(part: str) -> Settings:
        if (block := blocks[part]) is None:
            return {}
        common = pick(params, "seed", "device", "parallel", "augment")
        return common | pick(block, "network", "training")

    def method(part: str, **more: object) -> Settings:
        if (block := blocks[part]) is None:
            return {}
        return training(part) | {"plan": block["plan"], "motion_augment": block["augment"], **more}

    first_plan = params["forecasters"][params["forecaster"]]["plan"]
    scoring = pick(params, "seed", "device", "samples")
    return {
        "ingest": {"dataset": params["dataset"], "reader": reader_settings(dataset)},
        "window": pick(dataset, "windows", "clouds") | pick(params, "left_out", "left_out_actions"),
        "train_pose": training("pose"),
        "train_refine": training("refine"),
        "train_fdm": training("fdm"),
        "encode": pick(params, "seed", "device", "augment", "encode") if blocks["pose"] else {},
        "train_forecaster": method("forecaster"),
        "train_sampler": method("sampler", samples=params["samples"], forecaster_plan=first_plan),
        "export": scoring | {"sampling": sampling_of(params), "finish": params["finish"]},
        "evaluate": scoring | pick(params, "evaluation"),
        "report": {},
        "publish": {"params": as_used(params)},
    }


def _found_by_name(stage: str, params: Settings) -> Iterator[str]:
    if stage == "ingest":
        yield modules(READERS)[params["dataset"]]
    for part, block in part_blocks(params).items():
        if block and part in NETWORKS_BUILT.get(stage, ()):
            network = block["network"]
            if isinstance(kind := PARTS[part], NamedIn):
                yield modules(kind)[network["name"]]
            else:
                yield modules(ENCODERS)[network["encoder"]["name"]]


def stage_plans(params: Settings) -> dict[str, Settings]:
    shares = stage_settings(params)
    named = {stage: [*_found_by_name(stage, params)] for stage in shares}
    extended = any(each.startswith(EXTENSIONS) for found in named.values() for each in found)
    graph = grimp.build_graph(
        *PACKAGES, *[EXTENSIONS] * extended, exclude_type_checking_imports=True, cache_dir=None
    )
    plans = {}
    for stage, settings in shares.items():
        roots = {f"tasks.{stage}", *named[stage]}
        imported = roots.union(*map(graph.find_upstream_modules, roots))
        plans[stage] = {"settings": settings, "code": source_digests(imported)}
    return plans
