"""Real walkers: their paths, which way the body faces, and whether its legs take steps."""

import math

import numpy as np

from benchmarks.room.people import Rows
from benchmarks.room.places import line, moments, walking
from benchmarks.room.recordings import PERIOD_S, Recordings, medians
from mmpred_models import Forecaster

FACING_RAD = math.radians(45)


def paths(forecaster: Forecaster, data: Recordings) -> Rows:
    """The median error on the floor at the horizon, while walking. No forecast is a miss."""
    rows = [["Walking", "Moments", "Straight line", "Mean path", "Ratio", "In the 90% region"]]
    frames, future = forecaster.spec.radar_frames, forecaster.spec.future
    for name in data.walkers:
        ours, lines, inside = [], [], []
        for take, now, forecast in moments(forecaster, data, name):
            if walking(take, now):
                true, past = take.truth[now + future], take.clouds[now + 1 - frames : now + 1]
                lines.append(math.dist(line(medians(past), np.array([future]))[0], true))
                ours.append(math.dist(forecast.mean_path[0, -1, :2], true) if forecast else np.inf)
                inside.append(forecast is not None and ours[-1] <= forecast.path_radius[0, -1])
        straight, path = np.median(lines), np.median(ours)
        figures = f"{straight:.3f} m", f"{path:.3f} m", f"{path / straight:.2f}"
        rows.append([name, f"{len(ours):,}", *figures, f"{np.mean(inside):.0%}"])
    return rows


def gait(forecaster: Forecaster, data: Recordings) -> Rows:
    """From successive forecasts' likeliest first pose. With no forecast, nobody faces their way."""
    rows = [["Walking", "Facing within 45°", "Ankles' swaps a second", "Ankles apart (90th)"]]
    joints = forecaster.spec.skeleton.joints
    shoulders, ankles = (
        [joints.index(f"{side}_{joint}") for side in ("left", "right")]
        for joint in ("shoulder", "ankle")
    )
    for name in data.walkers:
        facing, leads = [], []
        for take, now, forecast in moments(forecaster, data, name):
            leads.append(np.nan)
            if not walking(take, now):
                continue
            facing.append(False)
            if forecast:
                pose, velocity = forecast.futures[0, 0, 0, :, :2], take.velocity(now)
                [(x, y)] = np.diff(pose[shoulders], axis=0)
                forward = np.array([-y, x]) / math.hypot(x, y)
                facing[-1] = forward @ velocity > math.cos(FACING_RAD) * math.hypot(*velocity)
                leads[-1] = np.diff(pose[ankles], axis=0)[0] @ forward
        products = np.multiply(leads[1:], leads[:-1])
        swaps = np.mean(products[np.isfinite(products)] < 0) / PERIOD_S
        apart = np.nanpercentile(np.abs(leads), 90)
        rows.append([name, f"{np.mean(facing):.1%}", f"{swaps:.2f}", f"{apart:.2f} m"])
    return rows
