"""Format 1's models and shards, turned into format 2. A migrated model forecasts as it did.

Format 1 kept in the code what format 2 stores, so those constants stand here as they then were.
"""

import copy

from torch import Tensor

from mmpred_models.settings.annotations import Settings

FINDING = {
    "body_radius_m": 0.6,
    "still_m_s": 0.0,
    "still_weight": 0.01,
    "leakage_m": 0.3,
    "fewest_moving_points": 8,
    "recent_frames": 3,
}
ENCODERS = {
    "pointnet": {"gain": [6.0, 10.0, 3.0, 3.0, 2.0], "few_points": 4},
    "point_transformer": {"position_gain": 4.0},
    "p4transformer": {"position_gain": 4.0},
}
REFINER = {"name": "diffusion", "levels": [21, 16, 11, 6, 1], "near_m": 0.2}
DIM = {"heads": 4, "temperature": 0.85}
SAMPLERS = {"dim": DIM, "proposals": {"history_rows": 4, "velocity_span_s": 0.033}}
NOVELTY = {"anchors": 2000, "power": 3.0, "widest": 5.0}
RENAMED = {"calibration.": "finish.", "novelty.": "finish.novelty."}


def migrated_spec(old: Settings) -> Settings:
    def take(*names: str) -> Settings:
        return {name: old[name] for name in names}

    shapes = take("skeleton", "period_s", "lead_in", "history", "future", "points", "face_forward")
    sensor = take("crop_m", "recentre_beyond_m") | {"height_m": old["radar_height_m"]}
    return shapes | {
        "sway_m": 0.2,
        "sensor": sensor | {"has_doppler": True, "finding": FINDING},
        "source": take("dataset", "marks", "home", "mean_pose", "plausible"),
    }


def _without(block: Settings, *names: str) -> Settings:
    return {name: value for name, value in block.items() if name not in names}


def _forecaster(old: Settings) -> Settings:
    if "diffusion" in old:
        old["diffusion"] = _without(old["diffusion"], "validation_steps") | {"origin": "last_pose"}
        old["fusion"] = _without(old["fusion"], "history_noise_m") | {"joint_embedding": False}
    if old["name"] == "gst":
        old["seeded"] = False
    if old.get("one_stage"):
        old["one_stage"] |= DIM
    return old


def migrated(old: Settings, weights: dict[str, Tensor]) -> tuple[Settings, dict[str, Tensor]]:
    new: Settings = copy.deepcopy(old) | {"format": 2, "spec": migrated_spec(old["spec"])}
    for branch in filter(None, (new["pose"], new["fdm"])):
        branch["encoder"] |= ENCODERS[branch["encoder"]["name"]]
    new["forecaster"], sampler = _forecaster(new["forecaster"]), old["sampler"] or {}
    if sampler:
        kept = _without(sampler, "input_noise", "similar_m", "stray")
        new["sampler"] = kept | SAMPLERS.get(sampler["name"], {})
    if refine := new["refine"]:
        silent = not any(weights[f"branches.refine.head.mix.{n}"].any() for n in ("weight", "bias"))
        new["refine"] = None if silent and refine["residual"] else refine | REFINER
    scattered = old["pose"] and sampler.get("name") == "proposals"
    new["samples"] = new["sampling"].pop("calibrated_samples")
    new["finish"] = {
        "rigidity": 0.0,
        "scatter": 0.1 if scattered else 0.0,
        "least_spread_m": 0.005,
        "novelty": NOVELTY,
    }

    def renamed(name: str) -> str:
        part, dot, rest = name.partition(".")
        return RENAMED.get(part + dot, part + dot) + rest

    dropped = () if new["refine"] else ("branches.refine.",)
    return new, {
        renamed(name): each for name, each in weights.items() if not name.startswith(dropped)
    }
