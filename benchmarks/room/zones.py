"""Warnings of a zone, against what then happened."""

from itertools import groupby

import numpy as np

from benchmarks.room.people import Rows
from benchmarks.room.places import Moments, moments
from benchmarks.room.recordings import PERIOD_S, Recordings, Take
from mmpred_models import Forecaster
from mmpred_radar import Zone
from mmpred_radar.rooms.zones import Entry

BODY_M = 0.25
"""Walkers have no labelled joints, so their body is taken to reach this far from their place."""
NOTICE_FRAMES = round(0.5 / PERIOD_S)


def _zones(take: Take) -> list[tuple[Zone, Zone]]:
    """Zones to warn of, each with the zone that the truth must reach."""
    if take.truth.ndim == 3:
        x, y, z = np.median(take.truth[:, 0], 0)
        wide, deep = (x - 3, x + 3), (y - 3, y + 3)
        around = [
            Zone("left", (x - 3, x - 0.6), deep),
            Zone("right", (x + 0.6, x + 3), deep),
            Zone("front", wide, (y - 3, y - 0.5)),
            Zone("above", wide, deep, (z + 0.9, z + 3)),
        ]
        return [(zone, zone) for zone in around]
    by_depth = take.truth[take.truth[:, 1].argsort()]

    def square(x: float, y: float, half: float) -> Zone:
        return Zone("on the way", (x - half, x + half), (y - half, y + half))

    centres = (by_depth[int(share * len(by_depth))] for share in (0.1, 0.5, 0.9))
    return [(square(x, y, 0.3), square(x, y, 0.3 + BODY_M)) for x, y in centres]


def outcomes(found: Moments, future: int) -> list[tuple[Entry, int]]:
    """At each moment when someone is truly outside a zone: what was said, and in how many frames
    they entered it. That is 0 if they stayed out."""
    said = []
    for _, group in groupby(found, lambda moment: id(moment[0])):
        of_take = list(group)
        take = of_take[0][0]
        body = take.truth if take.truth.ndim == 3 else np.pad(take.truth, ((0, 0), (0, 1)))[:, None]
        for zone, true_zone in _zones(take):
            for _, now, forecast in of_take:
                if not (reached := true_zone.reached(body[now : now + 1 + future]))[0]:
                    entry = zone.entry(forecast, PERIOD_S) if forecast else Entry(0.0, None)
                    said.append((entry, int(reached.argmax())))
    return said


def warnings(forecaster: Forecaster, data: Recordings) -> Rows:
    """An entry counts as warned of if a warning stands exactly half a second before it."""
    rows = [["Zones", "Entries", "Warned 0.5 s ahead", "Warnings right", "Mean error of `in_s`"]]
    for name in ("MARS", *data.walkers):
        said = outcomes(moments(forecaster, data, name), forecaster.spec.future)
        warned = [entry.warning for entry, frames in said if frames == NOTICE_FRAMES]
        right = [frames > 0 for entry, frames in said if entry.warning]
        late = [
            abs(entry.in_s - frames * PERIOD_S)
            for entry, frames in said
            if frames and entry.in_s is not None
        ]
        shares = f"{np.mean(warned):.1%}", f"{np.mean(right):.1%}"
        rows.append([name, str(len(warned)), *shares, f"{np.mean(late):.2f} s"])
    return rows
