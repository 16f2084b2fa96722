"""Stage: cropped, padded shards, and the sliding windows over them. A frame is stored once."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from mmpred_models.core.clouds import crop_and_pad, is_point, window_centre
from mmpred_models.core.errors import InputError
from mmpred_models.core.spec import DataSpec
from mmpred_models.core.windowing import pad
from tasks.data.frames import Array, Frame, FrameTable, write_frames
from tasks.data.recordings import SPLITS
from tasks.data.sliding import CloudSettings, WindowSettings, motion_energy, slide
from tasks.runtime.stage import Stage, run_stage
from tasks.training.initial import initial_spec

INGESTED = Path("data/ingested")
CROP_BATCH = 32
HOME_SAMPLE = 1000


def cropped(frames: FrameTable, settings: CloudSettings) -> Iterator[Array]:
    clouds = iter(frames)
    while batch := list(islice(clouds, CROP_BATCH)):
        raw = torch.from_numpy(pad(batch))
        yield from crop_and_pad(raw, settings.points, settings.crop_m).numpy()


def usual_centre(shards: FrameTable, starts: pd.Series, frames: int) -> list[float]:
    sample = starts.iloc[:: len(starts) // HOME_SAMPLE + 1]
    clouds = (torch.from_numpy(shards.windows([start], frames)) for start in sample)
    centres = [window_centre(cloud) for cloud in clouds if is_point(cloud).any()]
    if not centres:
        raise InputError("the training windows hold no radar points")
    return torch.cat(centres).median(0).values.tolist()


def inherited_marks(spec: DataSpec, initial: DataSpec) -> list[str]:
    return [
        *spec.marks,
        f"fine-tuned from a model of {' and '.join([initial.dataset, *initial.marks])}",
    ]


def window(stage: Stage) -> None:
    dataset = stage.chosen("dataset")
    sliding, clouds = WindowSettings(**dataset["windows"]), CloudSettings(**dataset["clouds"])
    segments = pd.read_parquet(INGESTED / "segments.parquet")
    frames = FrameTable(INGESTED / "frames")
    poses = frames.poses()
    poses -= poses[:, :1].copy()
    windows = slide(segments, sliding)
    all_windows = len(windows)
    if sliding.min_energy_m2:
        lively = motion_energy(poses, windows["row"], sliding) > sliding.min_energy_m2
        windows = windows[lively].reset_index(drop=True)
    counts = {split: int((windows["split"] == split).sum()) for split in SPLITS}
    for split, count in counts.items():
        if not count:
            longest = max(segments["frames"][segments["split"] == split], default=0)
            raise InputError(
                f"the {split} split has no windows: a window needs {sliding.length} consecutive "
                f"frames, and its longest unbroken stretch has {longest}"
                + f". min_energy_m2 dropped {all_windows - len(windows)}"
                * (all_windows > len(windows))
            )

    out = stage.output()
    write_frames(out / "shards", map(Frame, cropped(frames, clouds), poses))
    windows.to_parquet(out / "windows.parquet")
    training = windows["row"][windows["split"] == "train"]
    radar_frames = sliding.lead_in + sliding.history
    spec = DataSpec.from_dict(
        json.loads((INGESTED / "dataset.json").read_bytes())
        | {"lead_in": sliding.lead_in, "history": sliding.history, "future": sliding.future}
        | dataset["clouds"]
        | {
            "home": usual_centre(FrameTable(out / "shards"), training, radar_frames),
            "mean_pose": poses[training + radar_frames - 1].mean(0, dtype=np.float64).tolist(),
        }
    )
    if initial := initial_spec():
        # Poses are learned relative to the mean pose. Where clouds lie belongs to the new radar.
        spec = replace(spec, mean_pose=initial.mean_pose, marks=inherited_marks(spec, initial))
    summary = {f"{split} windows": count for split, count in counts.items()}
    summary["windows dropped: too little motion"] = all_windows - len(windows)
    (out / "summary.json").write_text(json.dumps(summary, indent=1))
    (out / "spec.json").write_text(json.dumps(spec.to_dict(), indent=1))
    stage.log("Windows: " + ", ".join(f"{count:,} {split}" for split, count in counts.items()))


if __name__ == "__main__":
    run_stage(window)
