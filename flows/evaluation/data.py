"""A finished model's windows over ingested data. Unlike `window`, it needs no training split."""

import json
import shutil
from collections.abc import Iterator
from typing import get_args

import numpy as np
import pandas as pd

from flows.evaluation.request import Request
from mmpred_models.errors import InputError
from mmpred_models.settings.annotations import Settings
from mmpred_models.spec import DataSpec
from mmpred_radar.captures.fitness import lift_m
from mmpred_radar.captures.radar import Radar
from tasks.data.frames import Frame, FrameTable, write_frames
from tasks.data.seen import Group, has_seen, seen_by
from tasks.data.sliding import WindowSettings, lively, slide
from tasks.data.splits import leave_out, left_out_mark, plain_splits
from tasks.scoring.provenance import Provenance
from tasks.settings.variant import FROM_RADAR
from tasks.training.windows import WINDOWS
from tasks.window import INGESTED, supplied_history, write_summary

SIMULATED = "simulated"


def _described() -> Settings:
    return json.loads((INGESTED / "dataset.json").read_bytes())


def _may_have_trained(spec: DataSpec) -> bool:
    data = _described()
    alike = (SIMULATED in data["marks"]) == (SIMULATED in spec.marks)
    return alike and data["dataset"] == spec.dataset


def _left_out(segments: pd.DataFrame, group: str, spec: DataSpec) -> list[str]:
    names = segments[group].dropna().unique() if _may_have_trained(spec) else []
    return [name for name in names if left_out_mark(name) in spec.marks]


def _not_new(spec: DataSpec) -> Iterator[str]:
    """Marks for what was left out of the model's last training, but not of an earlier one."""
    segments = pd.read_parquet(INGESTED / "segments.parquet")
    for group in get_args(Group):
        for name in _left_out(segments, group, spec):
            if (found := has_seen(seen_by(spec), spec.dataset, group, name)) is not False:
                yield f"{name} {'is not' if found else 'may not be'} new to the model"


def provenance(asked: Request, spec: DataSpec) -> Provenance:
    marks, met = _described()["marks"], _may_have_trained(spec)
    model_data = " and ".join(dict.fromkeys([spec.dataset, *spec.marks]))
    marks += spec.marks if met else [f"model trained on {model_data}"]
    marks += _not_new(spec)
    expects_doppler = asked.settings["history"] in FROM_RADAR and spec.sensor.has_doppler
    if expects_doppler and not FrameTable(INGESTED / "frames").has_doppler():
        marks.append("without the Doppler that the model needs")
    if asked.every_split and met:
        marks.append("with any training data")
    sure = asked.as_trained and met and not asked.every_split
    return Provenance(asked.dataset, [*dict.fromkeys(marks)], None if sure else model_data, met)


def level_with_model(spec: DataSpec) -> None:
    """Give the frames as the model's radar would, from its height. `predict` does the same."""
    radar = Radar(spec.period_s, _described()["radar_height_m"])
    if not (lift := lift_m(radar, spec.radar_height_m)):
        return
    rise = np.array([0, 0, lift, 0, 0], np.float32)
    frames = FrameTable((INGESTED / "frames").rename(INGESTED / "unlevelled"))
    clouds = (cloud + rise for cloud in frames)
    write_frames(INGESTED / "frames", map(Frame, clouds, frames.poses() + rise[:3]))
    shutil.rmtree(INGESTED / "unlevelled")


def _in_splits(segments: pd.DataFrame, asked: Request, spec: DataSpec) -> pd.DataFrame:
    """Whatever was left out of the model's training is scored apart, as in its run."""
    if asked.every_split:
        segments = segments.assign(split="test")
    subjects, actions = (_left_out(segments, group, spec) for group in ("subject", "action"))
    return leave_out(segments, next(iter(subjects), None), actions)


def write_windows(asked: Request, spec: DataSpec) -> dict[str, int]:
    """What `evaluate` and `report` read of the `window` stage. Returns the windows by split."""
    sliding = WindowSettings(**asked.block["windows"])
    segments = pd.read_parquet(INGESTED / "segments.parquet")
    used = _in_splits(segments, asked, spec)
    poses = FrameTable(INGESTED / "frames").poses()
    windows = lively(every := slide(used, sliding), poses - poses[:, :1], sliding)

    wanted = asked.settings["evaluation"]["splits"]
    if not plain_splits(windows["split"]).isin(wanted).any():
        held_out = plain_splits(used["split"]).isin(wanted)
        raise InputError(
            f"there is no {' or '.join(wanted)} window to score. One needs {sliding.length} "
            f"labelled frames in a row, and the longest such stretch has "
            f"{max(used['frames'][held_out], default=0)}."
            + f" min_energy_m2 dropped {len(every) - len(windows)}." * (len(every) > len(windows))
            + " --all scores the other splits too." * (not held_out.all() and not asked.every_split)
        )
    WINDOWS.mkdir()
    windows.to_parquet(WINDOWS / "windows.parquet")
    supplied, held = supplied_history(segments, windows["row"], spec)
    np.save(WINDOWS / "supplied.npy", supplied)
    counts = {str(split): len(part) for split, part in windows.groupby("split")}
    write_summary(WINDOWS, counts, len(every) - len(windows), held if len(supplied) else None)
    return counts
