"""Make a capture look like a model's training data, or say why it cannot."""

from collections.abc import Collection, Iterable

import numpy as np

from mmpred_models.clouds.points import ANTENNA_LEAKAGE_M, LARGEST_VALUES, MAX_POINTS, is_moving
from mmpred_models.errors import InputError
from mmpred_models.spec import DataSpec
from mmpred_radar.arrays import Array
from mmpred_radar.captures.axes import tilt_matrix, turned
from mmpred_radar.captures.capture import Capture, RadarFrame
from mmpred_radar.captures.oddities import FEWEST_POINTS, oddities
from mmpred_radar.captures.radar import Radar

REFUSALS = ("axes", "flat", "no-doppler", "units", "slow", "mounting")
SLOWEST_RATIO = 1.5
JUDGED_POINTS = 20_000
HEIGHT_TOLERANCE_M = 0.6
"""How far the movement may lie above or below where it lay in training: a seated person's does."""


def level(points: Array, radar: Radar) -> Array:
    """A frame's possible points, as a level radar with linear intensity would report them."""
    points = points[(np.abs(points) <= LARGEST_VALUES).all(1)]
    points = points[np.square(points[:, :3]).sum(1) >= ANTENNA_LEAKAGE_M**2]
    if radar.tilt_deg:
        points = turned(points, tilt_matrix(radar.tilt_deg))
    if radar.intensity == "dB":
        points[:, 4] = 10 ** (points[:, 4].clip(-200, 200) / 20)
    return points


def lift_m(radar: Radar, other_height_m: float | None) -> float:
    """What to add to z to see the room from the other height. Nothing, unless both are known."""
    if radar.height_m is None or other_height_m is None:
        return 0.0
    return radar.height_m - other_height_m


def levelled(frame: RadarFrame, capture: Capture, radar_height_m: float | None) -> Array:
    """To train on: the labelled person's points, as a level radar at that height would give."""
    points = frame.points if frame.bystanders is None else frame.points[~frame.bystanders]
    points = level(points, radar := capture.radar)
    points[:, 2] += lift_m(radar, radar_height_m)
    return points


def shows_movement(frames: Iterable[RadarFrame]) -> bool:
    """Enough of it to judge a radar by."""
    return sum(is_moving(frame.points).sum() for frame in frames) >= 3 * FEWEST_POINTS


def _misfits(capture: Capture, spec: DataSpec) -> dict[str, str]:
    found = {}
    if capture.known_period_s() > SLOWEST_RATIO * spec.period_s:
        found["slow"] = (
            f"it has {1 / capture.known_period_s():.3g} frames a second, and the model needs "
            f"{1 / spec.period_s:.3g}. Record faster, or train a model at this rate."
        )
    if spec.sensor.any_radar:
        return found
    points = capture.all_points()
    points = points[is_moving(points)] if capture.has_doppler else points
    sample = points[:: len(points) // JUDGED_POINTS + 1]
    heights = levelled(RadarFrame(0, sample), capture, spec.radar_height_m)[:, 2]
    if len(heights) >= FEWEST_POINTS:
        offset = np.median(heights) - spec.source.home[2]
        if abs(offset) > HEIGHT_TOLERANCE_M:
            found["mounting"] = (
                f"its movement lies {abs(offset):.1f} m {'higher' if offset > 0 else 'lower'} than "
                "in the model's training data. Give the radar's true --height and --tilt, or "
                "fine-tune the model on recordings from this mounting."
            )
    return found


def check_sizes(capture: Capture) -> None:
    for frame in (frame for frame in capture.frames if len(frame.points) > MAX_POINTS):
        raise InputError(
            f"cannot forecast from {capture.source}: frame {frame.number} has "
            f"{len(frame.points):,} points; the limit is {MAX_POINTS:,}"
        )


def check(capture: Capture, spec: DataSpec, allowed: Collection[str]) -> None:
    if unknown := set(allowed) - set(REFUSALS):
        raise InputError(f"cannot allow {unknown.pop()!r}: choose from {', '.join(REFUSALS)}")
    check_sizes(capture)
    if not spec.sensor.has_doppler:
        allowed = [*allowed, "no-doppler"]
    for look in (lambda: oddities(capture), lambda: _misfits(capture, spec)):
        for name, cause in look().items():
            if name not in allowed:
                raise InputError(
                    f"cannot forecast from {capture.source}: {cause} "
                    f"(--allow {name} forecasts regardless.)"
                )
