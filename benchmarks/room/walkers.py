"""Real walkers: their paths, which way the body faces, and whether its legs take steps."""

import math
from typing import NamedTuple, Self

import numpy as np

from benchmarks.room.people import Rows
from benchmarks.room.places import Moments, line, moments, walking
from benchmarks.room.recordings import PERIOD_S, Recordings, medians
from mmpred_models import Forecaster
from mmpred_radar.arrays import Array

FACING_RAD = math.radians(45)
FIRST_S = (10, 30)


class Errors(NamedTuple):
    """On the floor at the horizon, for each walking moment. No forecast is a miss."""

    line: Array
    path: Array
    radius: Array
    seconds: Array
    """Into the recording."""

    @classmethod
    def of(cls, forecaster: Forecaster, found: Moments) -> Self:
        frames, future, rows = forecaster.spec.radar_frames, forecaster.spec.future, []
        for take, now, forecast in found:
            if walking(take, now):
                true, past = take.truth[now + future], take.clouds[now + 1 - frames : now + 1]
                straight = math.dist(line(medians(past), np.array([future]))[0], true)
                ours = math.dist(forecast.mean_path[0, -1, :2], true) if forecast else np.inf
                radius = forecast.path_radius[0, -1] if forecast else 0.0
                rows.append((straight, ours, radius, now * PERIOD_S))
        return cls(*np.array(rows).T)

    def medians(self, first_s: float = math.inf) -> str:
        """The path's, and its ratio to the line's."""
        path, straight = (
            np.median(each[self.seconds < first_s]) for each in (self.path, self.line)
        )
        return f"{path:.3f} m ({path / straight:.2f})"


def paths(forecaster: Forecaster, data: Recordings) -> Rows:
    rows = [["Walking", "Straight line", "Mean path (ratio)", "In the 90% region", "Its radius"]]
    for name in data.walkers:
        errors = Errors.of(forecaster, moments(forecaster, data, name))
        region = f"{np.mean(errors.path <= errors.radius):.0%}", f"{np.median(errors.radius):.2f} m"
        rows.append([name, f"{np.median(errors.line):.3f} m", errors.medians(), *region])
    return rows


def routes(forecaster: Forecaster, data: Recordings) -> Rows:
    """What the memory of routes gives, and how soon."""
    rows = [["Mean path (ratio)", *(f"First {s} s" for s in FIRST_S), "All", "Without the memory"]]
    for name in data.walkers:
        errors = Errors.of(forecaster, moments(forecaster, data, name))
        without = Errors.of(forecaster, moments(forecaster, data, name, learn_routes=False))
        rows.append([name, *map(errors.medians, (*FIRST_S, math.inf)), without.medians()])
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
