"""Stage: cropped, padded shards, and the sliding windows over them. A frame is stored once."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from mmpred_models.clouds.centring import is_point, window_centre
from mmpred_models.clouds.cropping import crop_and_pad
from mmpred_models.clouds.windowing import pad
from mmpred_models.errors import InputError
from mmpred_models.spec import DataSpec
from mmpred_radar.arrays import Array
from tasks.data import unlabelled
from tasks.data.frames import Frame, FrameTable, write_frames
from tasks.data.recordings import SPLITS
from tasks.data.seen import FINE_TUNED, check_unseen, seen_by, seen_in
from tasks.data.sliding import (
    WindowSettings,
    balancing_weights,
    bare_spec,
    lively,
    slide,
)
from tasks.data.splits import NEW, check_actions_are_known, leave_out, left_out_mark
from tasks.data.statistics import with_motion_measured
from tasks.data.supplied import on_rows
from tasks.runtime.stage import Stage, run_stage
from tasks.training.initial import initial_spec
from tasks.training.windows import LIBRARY, read_spec

INGESTED = Path("data/ingested")
CROP_BATCH = 32
HOME_SAMPLE = 1000
PRETRAINED_MARK = "pretrained on simulation"


def cropped(frames: FrameTable, spec: DataSpec) -> Iterator[Array]:
    clouds = iter(frames)
    while batch := list(islice(clouds, CROP_BATCH)):
        raw = torch.from_numpy(pad(batch))
        yield from crop_and_pad(raw, spec.points, spec.sensor).numpy()


def usual_centre(shards: FrameTable, starts: pd.Series, spec: DataSpec) -> list[float]:
    sample = starts.iloc[:: len(starts) // HOME_SAMPLE + 1]
    clouds = (torch.from_numpy(shards.windows([start], spec.radar_frames)) for start in sample)
    centres = [
        window_centre(cloud, spec.sensor.finding) for cloud in clouds if is_point(cloud).any()
    ]
    if not centres:
        raise InputError("the training windows hold no radar points")
    return torch.cat(centres).median(0).values.tolist()


def reading_as(spec: DataSpec, learnt: DataSpec) -> DataSpec:
    """Networks that learnt from any radar go on reading clouds as they did there."""
    ours, theirs = spec.radar_height_m, learnt.radar_height_m
    x, y, z = learnt.source.home
    lower_m = 0.0 if ours is None or theirs is None else ours - theirs
    sensor = replace(learnt.sensor, height_m=ours)
    return replace(spec, sensor=sensor).with_source(home=[x, y, z - lower_m])


def adapting(spec: DataSpec, library: DataSpec) -> DataSpec:
    """The model can do what the library does, as well as what the dataset does."""
    ours, theirs = np.array(spec.source.plausible), np.array(library.source.plausible)
    widest = np.stack([np.minimum(ours, theirs)[0], np.maximum(ours, theirs)[1]])
    return spec.with_source(
        mean_pose=library.source.mean_pose,
        plausible=widest.tolist(),
        marks=[*spec.marks, PRETRAINED_MARK],
        seen=[*library.source.seen, *spec.source.seen],
    )


def fine_tuning(spec: DataSpec, initial: DataSpec) -> DataSpec:
    """Poses are learned relative to the mean pose. Where clouds lie belongs to the new radar."""
    marks = [*spec.marks, FINE_TUNED + " and ".join([initial.dataset, *initial.marks])]
    seen = [*seen_by(initial), *seen_by(spec)]
    spec = replace(spec, sway_m=initial.sway_m)
    return spec.with_source(mean_pose=initial.source.mean_pose, marks=marks, seen=seen)


def counted(
    windows: pd.DataFrame, segments: pd.DataFrame, length: int, dropped: int
) -> dict[str, int]:
    """The windows in each split. None of them may be empty."""
    counts: dict[str, int] = {split: int((windows["split"] == split).sum()) for split in SPLITS}
    present = set(segments["split"])
    for new_test in (f"{new}test" for new in NEW[1:] if f"{new}test" in present):
        counts[new_test] = int((windows["split"] == new_test).sum())
        counts = {split: count for split, count in counts.items() if count or split != "test"}
    for split in (split for split, count in counts.items() if not count):
        longest = max(segments["frames"][segments["split"] == split], default=0)
        if not longest:
            raise InputError(
                f"the {split} split has no recordings. Training, validation and test each need "
                "their own, so there must be at least three recordings, or people."
            )
        raise InputError(
            f"the {split} split has no windows: a window needs {length} consecutive "
            f"frames, and its longest unbroken stretch has {longest}"
            + f". min_energy_m2 dropped {dropped}"
            * bool(dropped)
        )
    return counts


def supplied_history(
    segments: pd.DataFrame, starts: pd.Series, spec: DataSpec
) -> tuple[Array, int]:
    supplied = pd.read_parquet("data/supplied.parquet")
    if not len(supplied.columns):
        return np.empty(0, np.float32), 0
    needed = np.unique(starts.to_numpy()[:, None] + spec.lead_in + np.arange(spec.history))
    return on_rows(supplied, segments, needed)


def write_summary(folder: Path, counts: dict[str, int], dropped: int, held: int | None) -> None:
    """For the report. `held` is None where no poses were supplied."""
    summary = {f"{split} windows": count for split, count in counts.items()}
    summary["windows dropped: too little motion"] = dropped
    if held is not None:
        summary["supplied poses missing, and held from before"] = held
    (folder / "summary.json").write_text(json.dumps(summary, indent=1))


def with_unlabelled(stage: Stage, captures: dict[str, str], spec: DataSpec) -> DataSpec:
    if not spec.sensor.any_radar:
        raise InputError(
            "only a model of many radars can learn from unlabelled captures. Use the preset "
            "general, or init_from: general."
        )
    np.save(stage.output() / unlabelled.STORED, windows := unlabelled.windows_in(captures, spec))
    stage.log(f"Unlabelled: {len(windows):,} windows of {len(captures):,} captures")
    return spec.with_source(marks=[*spec.marks, unlabelled.MARK])


def window(stage: Stage) -> None:
    sliding = WindowSettings(**stage.settings["windows"])
    clouds, left_out = stage.settings["clouds"], stage.settings["left_out"]
    actions = stage.settings["left_out_actions"] or []
    spec = bare_spec(json.loads((INGESTED / "dataset.json").read_bytes()), sliding, clouds)
    segments = pd.read_parquet(INGESTED / "segments.parquet")
    used = leave_out(segments, left_out, actions)
    if actions:
        check_actions_are_known(used)
    marks = map(left_out_mark, dict.fromkeys(filter(None, [left_out, *actions])))
    spec = spec.with_source(marks=[*spec.marks, *marks], seen=[seen_in(spec.dataset, used)])
    initial, library = initial_spec(), read_spec(LIBRARY) if stage.settings["pretrains"] else None
    if clouds and (learnt := initial or library) and learnt.sensor.any_radar:
        spec = reading_as(spec, learnt)
    frames = FrameTable(INGESTED / "frames")
    poses = frames.poses()
    pelvises = poses[:, 0].copy()
    poses -= pelvises[:, None]
    windows = slide(used, sliding)
    all_windows = len(windows)
    windows = lively(windows, poses, sliding)
    counts = counted(windows, used, sliding.length, dropped := all_windows - len(windows))
    if sliding.balanced:
        windows["weight"] = balancing_weights(windows)

    out, training = stage.output(), windows["row"][windows["split"] == "train"]
    stored = cropped(frames, spec) if clouds else iter(frames)
    write_frames(out / "shards", map(Frame, stored, poses, pelvises))
    windows.to_parquet(out / "windows.parquet")
    supplied, held = supplied_history(segments, windows["row"], spec)
    np.save(out / "supplied.npy", supplied)
    spec = with_motion_measured(spec, poses, training)
    if clouds:
        home = usual_centre(FrameTable(out / "shards"), training, spec)
        spec = spec if spec.sensor.any_radar else spec.with_source(home=home)
        spec = spec.with_sensor(has_doppler=frames.has_doppler())
    if library:
        check_unseen(library.source.seen, "pretraining", spec.dataset, left_out, actions)
        spec = adapting(spec, library)
    if initial:
        check_unseen(seen_by(initial), "the model in init_from", spec.dataset, left_out, actions)
        spec = fine_tuning(spec, initial)
    if captures := json.loads(Path("data/unlabelled.json").read_bytes()):
        spec = with_unlabelled(stage, captures, spec)
    write_summary(out, counts, dropped, held if len(supplied) else None)
    if len(supplied):
        stage.log(f"Supplied poses: {held:,} were missing, and held from before")
    (out / "spec.json").write_text(json.dumps(spec.to_dict(), indent=1))
    stage.log("Windows: " + ", ".join(f"{count:,} {split}" for split, count in counts.items()))


if __name__ == "__main__":
    run_stage(window)
