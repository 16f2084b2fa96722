"""What each stage uses: its share of the settings, and the code that it imports.

`manifest` writes each plan to a file that the stage depends on. So a change, in whichever layer
and in whichever installation, reruns exactly the stages that it reaches.
"""

from collections.abc import Iterator
from dataclasses import asdict

import grimp

from mmpred_models.saving.description import PARTS
from mmpred_models.settings.annotations import NamedIn, Settings
from mmpred_models.settings.registry import ENCODERS, EXTENSIONS, modules
from tasks.data.recordings import READERS, reader_for, reader_settings
from tasks.pretraining.settings import MOTION, unseen_fit
from tasks.runtime.code import PACKAGES, source_digests
from tasks.settings.variant import as_used, part_blocks, sampling_of

NETWORKS_BUILT = {
    "train_pose": ["pose"],
    "train_refine": ["pose", "refine"],
    "train_fdm": ["fdm"],
    "encode": ["pose", "refine", "fdm"],
    "train_forecaster": ["forecaster"],
    "train_sampler": ["forecaster", "sampler"],
} | {stage: [*PARTS] for stage in ("pretrain", "export", "evaluate", "report")}
"""The parts that a stage finds by name, whose modules its imports therefore do not show."""


def stage_settings(params: Settings) -> dict[str, Settings]:
    """A stage that this variant does not use has none."""

    def pick(source: Settings, *keys: str) -> Settings:
        return {key: source[key] for key in keys}

    dataset, blocks = params["datasets"][params["dataset"]], part_blocks(params)

    pretraining = params["pretraining"]
    mixing = {"library_windows": pretraining["adapting_windows"]} if pretraining else {}

    def training(part: str, **more: object) -> Settings:
        if (block := blocks[part]) is None:
            return {}
        common = pick(params, "seed", "device", "parallel", "augment") | mixing
        return common | pick(block, "network", "training") | more

    def method(part: str, **more: object) -> Settings:
        if (block := blocks[part]) is None:
            return {}
        return training(part) | {"plan": block["plan"], "motion_augment": block["augment"], **more}

    first_plan = params["forecasters"][params["forecaster"]]["plan"]
    scoring = pick(params, "seed", "device", "samples")
    encoding = pick(params, "seed", "device", "augment", "encode") | mixing
    left_out = pick(params, "left_out", "left_out_actions")
    shares = {
        "ingest": {"dataset": params["dataset"], "reader": reader_settings(dataset)},
        "simulate": {},
        "pretrain": {},
        "window": pick(dataset, "windows", "clouds") | left_out | {"pretrains": bool(pretraining)},
        "train_pose": training("pose", **pick(params, "unlabelled")),
        "train_refine": training("refine"),
        "train_fdm": training("fdm"),
        "encode": encoding if blocks["pose"] else {},
        "train_forecaster": method("forecaster"),
        "train_sampler": method("sampler", samples=params["samples"], forecaster_plan=first_plan),
        "export": scoring | mixing | {"sampling": sampling_of(params), "finish": params["finish"]},
        "evaluate": scoring | pick(params, "evaluation"),
        "report": {},
        "publish": {"params": as_used(params)},
    }
    if not (pretraining and dataset["clouds"]):
        return shares
    return shares | {"simulate": _library(params), "pretrain": _pretraining(pretraining, shares)}


def _library(params: Settings) -> Settings:
    """Of the dataset, it needs only the shapes."""
    dataset, pretraining = params["datasets"][name := params["dataset"]], params["pretraining"]
    return {
        "reader": reader_settings(params["datasets"][MOTION]),
        "fit": asdict(unseen_fit(name, params["left_out"], params["left_out_actions"] or [])),
        "period_s": reader_for(name, dataset).period_s,
        "windows": {key: dataset["windows"][key] for key in ("lead_in", "history", "future")},
        "points": dataset["clouds"]["points"],
    } | {key: pretraining[key] for key in ("library", "mixture", "seed")}


def _pretraining(pretraining: Settings, shares: dict[str, Settings]) -> Settings:
    """Each training stage's settings, with pretraining's own in place of the run's."""
    own = {
        "seed": pretraining["seed"],
        "augment": pretraining["augment"],
        "library_windows": pretraining["epoch_windows"],
    }
    steps = {"encode": shares["encode"] | own | {"encode": pretraining["encode"]}}
    for part in PARTS:
        share = shares[stage := f"train_{part}"]
        steps[stage] = share and share | own | pretraining[part] | {
            "parallel": {},
            "unlabelled": None,
        }
    return steps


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
        if stage in ("simulate", "pretrain") and not settings:
            imported = set()
        plans[stage] = {"settings": settings, "code": source_digests(imported)}
    return plans
