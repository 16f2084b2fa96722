"""`mmpred simulate`: the capture that a radar would make of a motion."""

import math
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.interpolate import make_interp_spline

from mmpred_models.body.skeleton import HUMAN36M
from mmpred_models.clouds.points import is_moving
from mmpred_models.errors import InputError
from mmpred_radar.arrays import Array
from mmpred_radar.captures.axes import tilt_matrix, turned
from mmpred_radar.captures.capture import Capture, Hints, Mounting, RadarFrame
from mmpred_radar.captures.cfg import cfg_lines
from mmpred_radar.captures.radar import check_range
from mmpred_radar.captures.reading import apply_settings
from mmpred_radar.commands.files import check_output, replacing
from mmpred_radar.commands.inspection import save_points
from mmpred_radar.motion.bvh import read_bvh
from mmpred_radar.motion.clips import Clip
from mmpred_radar.signal.chain import MOST_CELLS
from mmpred_radar.signal.config import read_setup
from mmpred_radar.simulator.body import placed
from mmpred_radar.simulator.movements import MOVEMENTS, Person
from mmpred_radar.simulator.radar import ROOM_CHAIN, Radar
from mmpred_radar.simulator.surroundings import Surroundings

BUILT_IN_PERIOD_S = 1 / 30
ON_THE_BODY_M = 0.3
"""From the nearest joint."""
ENOUGH_POINTS = 5
FARTHEST_M = 100


class Staging(NamedTuple):
    right_m: float = 0.0
    ahead_m: float = 3.0
    turn_deg: float = 0.0
    seconds: float = 20.0
    """Of a built-in movement."""
    seed: int = 0


def _motion(source: str, seconds: float, rng: np.random.Generator) -> Clip:
    if source in MOVEMENTS:
        frames = 2 + round(seconds / BUILT_IN_PERIOD_S)
        poses = Person.random(rng).perform(source, frames, BUILT_IN_PERIOD_S, rng)
        return Clip(poses, BUILT_IN_PERIOD_S)
    if not Path(source).exists():
        raise InputError(
            f"{source} is no file, and not one of the movements: {', '.join(MOVEMENTS)}"
        )
    return read_bvh(Path(source))


def _radar(capture: Capture, hints: Hints) -> Radar:
    """The .cfg's, or the simulator's usual one. `capture` takes its rate and mounting."""
    lines = cfg_lines(hints.cfg.read_bytes()) if hints.cfg else None
    chain = ROOM_CHAIN if lines is None else read_setup(lines, hints.cfg).chain
    apply_settings(capture, hints, lines)
    height_m, tilt_deg = capture.mounting
    # Noise averages out over a frame's samples, and echoes do not.
    longer = chain.samples * chain.loops / (ROOM_CHAIN.samples * ROOM_CHAIN.loops)
    gain_db = Radar.gain_db + 10 * math.log10(longer)
    return Radar(
        chain, capture.known_period_s(), height_m or 0.0, tilt_deg, MOST_CELLS, gain_db=gain_db
    )


def _save_poses(poses: Array, path: Path) -> None:
    names = [f"{joint}_{axis}" for joint in HUMAN36M.joints for axis in "xyz"]
    table = pd.DataFrame(poses.reshape(len(poses), -1), columns=names).round(4)
    table.insert(0, "frame", range(len(poses)))
    with replacing(path) as partial:
        table.to_csv(partial, index=False)


def _report(clouds: list[Array], poses: Array, radar: Radar) -> None:
    def on_the_body(cloud: Array, pose: Array) -> int:
        gaps = np.linalg.norm(cloud[is_moving(cloud), None, :3] - pose, axis=-1)
        return int((gaps.min(1) < ON_THE_BODY_M).sum())

    counts = np.array(list(map(on_the_body, clouds, poses)))
    print(
        f"From {radar.height_m:g} m up, tilted down {radar.tilt_deg:g}°, the median frame has "
        f"{np.median(counts):g} moving points on the body, and "
        f"{(counts >= ENOUGH_POINTS).mean():.0%} of frames have at least {ENOUGH_POINTS}."
    )
    chain = radar.chain
    reach_m = min(chain.ranges_m[1], chain.range_bins * chain.range_step_m)
    unseen = (np.linalg.norm(poses[:, 0], axis=1) > reach_m) | (poses[:, 0, 1] <= 0)
    if unseen.any():
        print(
            f"Warning: in {unseen.mean():.0%} of frames the person is behind the radar, or beyond "
            f"its {reach_m:.1f} m. Move the motion with --ahead, --right and --turn.",
            file=sys.stderr,
        )


def simulate(
    source: str, hints: Hints, staging: Staging, output: Path, labels: Path | None
) -> None:
    check_output(output, (".parquet",), Path(source))
    if labels:
        check_output(labels, (".csv",), Path(source))
    for name in ("right_m", "ahead_m"):
        check_range(f"distance {name[:-2]}", getattr(staging, name), -FARTHEST_M, FARTHEST_M)
    check_range("turn", staging.turn_deg, -360, 360)
    rng = np.random.default_rng(staging.seed)
    capture = Capture(source, "simulated", [], Radar.period_s, "linear", simulated=True)
    capture.mounting = Mounting(Radar.height_m)
    radar, clip = _radar(capture, hints), _motion(source, staging.seconds, rng)
    if len(clip.poses) < 3:
        raise InputError(f"{source} has {len(clip.poses)} frames, too few to show a movement")
    path = placed(clip.poses, (staging.right_m, staging.ahead_m), staging.turn_deg, radar.height_m)
    stamps = clip.period_s * np.arange(len(path))
    at = make_interp_spline(stamps, path, k=1)
    times = np.arange(stamps[1], stamps[-1], radar.period_s)
    poses = at(times)
    velocities = (poses - at(times - clip.period_s)) / clip.period_s
    # Its own generator, so that one seed gives one room under every mounting.
    room = Surroundings().varied(poses, -radar.height_m, np.random.default_rng(staging.seed))
    clouds = radar.observe(poses, radar.period_s, rng, room, velocities)
    if not any(map(len, clouds)):
        raise InputError(f"the radar sees nothing of {source}. Try other --ahead and --tilt.")
    tilting = tilt_matrix(radar.tilt_deg).T
    # A row of zeros keeps an empty frame in the table.
    stored = (turned(cloud, tilting) if len(cloud) else np.zeros((1, 5)) for cloud in clouds)
    capture.frames = [RadarFrame(number, points) for number, points in enumerate(stored)]
    save_points(capture, output)
    if labels:
        _save_poses(poses, labels)
    print(f"Wrote {len(clouds):,} simulated frames to {output}.")
    _report(clouds, poses, radar)
