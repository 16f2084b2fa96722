"""Forecasts through a room: paths on MARS, and `familiar`."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from benchmarks.room.people import Rows
from benchmarks.room.recordings import RADAR, Recordings, Take, followed
from mmpred_models import Forecast, Forecaster
from mmpred_radar import Room
from mmpred_radar.arrays import Array

WALKING_M_S = 0.5
Moments = list[tuple[Take, int, Forecast | None]]


def _moments(room: Room, take: Take) -> Iterator[tuple[Take, int, Forecast | None]]:
    """Each frame that has a window and a known future, with the nearest person's forecast."""
    spec, places = room.spec, take.truth.reshape(len(take.truth), -1)[:, :2]
    for now, people in enumerate(followed(room, take.clouds)):
        if spec.radar_frames - 1 <= now < len(places) - spec.future:
            gaps = [np.linalg.norm(person.position[:2] - places[now]) for person in people]
            yield take, now, people[int(np.argmin(gaps))].forecast if people else None


@cache
def moments(
    forecaster: Forecaster, data: Recordings, name: str, learn_routes: bool = True
) -> Moments:
    """Each recording gets a new room, which remembers nothing of the others."""
    return [
        moment
        for take in data.named(name)
        for moment in _moments(Room(forecaster, RADAR, learn_routes=learn_routes), take)
    ]


def walking(take: Take, now: int) -> bool:
    return bool(np.linalg.norm(take.velocity(now)) > WALKING_M_S)


def line(places: Array, ahead: np.ndarray) -> Array:
    """The best straight line through places, one a frame, that many frames after the last."""
    known = np.isfinite(places[:, 0])
    if known.sum() < 2:
        return np.full((len(ahead), places.shape[1]), np.inf)
    slope, now = np.polyfit(np.arange(1 - len(places), 1)[known], places[known], 1)
    return now + ahead[:, None] * slope


def on_mars(forecaster: Forecaster, data: Recordings) -> Rows:
    spec, errors, inside = forecaster.spec, [], []
    ahead = np.arange(1, spec.future + 1)
    found = [(take, now, each) for take, now, each in moments(forecaster, data, "MARS") if each]
    for take, now, forecast in found:
        past, true = take.truth[now + 1 - spec.history : now + 1, 0], take.truth[now + ahead, 0]
        guesses = (
            forecast.mean_path[0],
            line(forecast.position[0], ahead),
            past[-1] + ahead[:, None] * (past[-1] - past[-2]),
            np.broadcast_to(past[-1], true.shape),
        )
        gaps = np.linalg.norm(np.array(guesses) - true, axis=2)
        best = np.linalg.norm(forecast.path[0] - true, axis=2).mean(1).min()
        errors.append([np.linalg.norm(forecast.position[0, -1] - past[-1]), best, *gaps.mean(1)])
        inside.append(gaps[0] <= forecast.path_radius[0])
    names = (
        "The pelvis now",
        "The best path",
        "The paths' weighted mean",
        "Constant velocity, from the estimated places",
        "Constant velocity, from the true places",
        "Holding the true place",
    )
    figures = zip(names, 1000 * np.mean(errors, 0), strict=True)
    return [
        [f"MARS, {len(found):,} forecasts", "Mean error (mm)"],
        *([name, f"{mm:.0f}"] for name, mm in figures),
        [f"Inside the 90% region: {np.mean(inside):.1%}", ""],
    ]


def familiarity(forecaster: Forecaster, data: Recordings) -> Rows:
    rows = [["Forecasts", "Unfamiliar"]]
    for name in ("MARS", *data.walkers):
        flags = [
            not forecast.familiar[0]
            for take, now, forecast in moments(forecaster, data, name)
            if forecast and (name == "MARS" or walking(take, now))
        ]
        rows.append([name, f"{np.mean(flags):.1%}"])
    return rows
