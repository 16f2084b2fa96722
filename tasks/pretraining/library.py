"""Write the simulated library, in the form of the `window` stage's output."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from mmpred_models.clouds.centring import is_point
from mmpred_models.clouds.cropping import crop_and_pad
from mmpred_models.clouds.windowing import pad
from mmpred_models.errors import InputError
from mmpred_models.settings.annotations import Settings
from mmpred_models.spec import DataSpec, Seen
from mmpred_radar.motion.repertoire import Mixture, Repertoire
from mmpred_radar.simulator.body import RADAR_HEIGHT_M
from mmpred_radar.simulator.fitted import Fit
from tasks.data.frames import Frame, FrameTable, write_frames
from tasks.data.recordings import manifest_of, open_dataset
from tasks.data.sliding import WindowSettings, bare_spec, slide
from tasks.data.statistics import with_motion_measured
from tasks.datasets.mocap import Reader
from tasks.pretraining.scenes import Scenes
from tasks.pretraining.settings import MOTION, LibrarySettings
from tasks.runtime.stage import Stage
from tasks.training.windows import LIBRARY_SPLIT

CLOUDS = {"crop_m": 1.2, "recentre_beyond_m": 0.0, "any_radar": True}
HOME = [0.0, 2.0, 0.2]
VALIDATION_SHARE = 0.03
LOGGED = 10


def _scenes(stage: Stage, settings: LibrarySettings) -> tuple[Scenes, list[Seen]]:
    reader, files = open_dataset(MOTION, stage.settings["reader"])
    assert isinstance(reader, Reader)
    if json.loads(Path("data/motion.json").read_bytes()) != manifest_of(MOTION, reader, files):
        raise InputError(f"the {MOTION} data changed after it was listed. Run again.")
    takes, fit = reader.library.read(files), Fit.from_dict(stage.settings["fit"])
    for note, count in (+reader.notes).items():
        stage.log(f"{note}: {count:,}")
    repertoire = Repertoire([take.clip for take in takes], Mixture(**stage.settings["mixture"]))
    minutes = sum(len(take.clip.poses) * take.clip.period_s for take in takes) / 60
    stage.log(f"Motion capture: {minutes:.0f} minutes, with {len(repertoire.strides):,} strides")
    performers: list[str | None] = [*sorted({take.performer for take in takes})]
    seen = [Seen(dataset=MOTION, subjects=performers, actions=[None]), *filter(None, [fit.seen])]
    period_s, seed = stage.settings["period_s"], stage.settings["seed"]
    return Scenes(repertoire, fit, settings.fitted_share, period_s, seed), seen


def _bare_spec(settings: Settings, sliding: WindowSettings) -> DataSpec:
    described = Reader().describe(MOTION) | {
        "marks": ["simulated"],
        "period_s": settings["period_s"],
        "radar_height_m": RADAR_HEIGHT_M,
    }
    spec = bare_spec(described, sliding, CLOUDS | {"points": settings["points"]})
    return spec.with_source(home=HOME)


def write_library(stage: Stage) -> None:
    settings, out = LibrarySettings(**stage.settings["library"]), stage.output()
    sliding = WindowSettings(**stage.settings["windows"])
    spec, (scenes, seen) = _bare_spec(stage.settings, sliding), _scenes(stage, settings)
    validating = max(2, round(VALIDATION_SHARE * settings.scenes))
    segments: list[dict[str, object]] = []
    sizes: list[int] = []

    def frames() -> Iterator[Frame]:
        for number in range(settings.scenes):
            for kind, clouds, poses in scenes(number):
                split = "validation" if number < validating else "train"
                named = {"recording": f"scene {number}", "subject": LIBRARY_SPLIT, "action": kind}
                rows = {"first_frame": 0, "first_row": len(sizes), "frames": len(poses)}
                segments.append(named | rows | {"split": split, "scene": None})
                cropped = crop_and_pad(torch.from_numpy(pad(clouds)), spec.points, spec.sensor)
                sizes.extend(is_point(cropped).sum(1).tolist())
                yield from map(Frame, cropped.numpy(), poses - poses[:, :1], poses[:, 0])
            if (number + 1) % max(1, settings.scenes // LOGGED) == 0:
                stage.log(f"Scene {number + 1:,}/{settings.scenes:,}")

    write_frames(out / "shards", frames())
    windows = slide(pd.DataFrame(segments), sliding)
    so_far = np.cumsum([0, *sizes])
    points = so_far[windows["row"] + spec.radar_frames] - so_far[windows["row"]]
    windows = windows[points >= spec.sensor.finding.fewest_moving_points]
    held_out = windows["split"] == "validation"
    if held_out.sum() < 2 or held_out.all():
        raise InputError(
            f"the simulated scenes give too few windows of {sliding.length} frames. Raise "
            "pretraining.library.scenes, or use shorter windows."
        )
    # Shuffled, so that any first few are a fair sample.
    taught = windows[~held_out].sample(frac=1, random_state=0).assign(split=LIBRARY_SPLIT)
    pd.concat([windows[held_out], taught], ignore_index=True).to_parquet(out / "windows.parquet")
    np.save(out / "supplied.npy", np.empty(0, np.float32))
    spec = with_motion_measured(spec, FrameTable(out / "shards").poses(), taught["row"])
    (out / "spec.json").write_text(json.dumps(spec.with_source(seen=seen).to_dict(), indent=1))
    stage.log(f"Windows: {len(taught):,} to learn from, {held_out.sum():,} validation")
