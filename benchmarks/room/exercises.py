"""Movements that have a name but no labelled poses: does the body do what the name says?"""

from itertools import groupby

import numpy as np

from benchmarks.room.people import Rows
from benchmarks.room.places import moments
from benchmarks.room.recordings import EXERCISES, Recordings
from mmpred_models import Forecaster
from mmpred_radar import Room, read_capture
from mmpred_radar.arrays import Array

LOWERED_M = 0.2
"""A pelvis is lowered if it is this much nearer the ankles than with straight legs."""
OFTEN = 0.1
"""A recording shows a posture if this share of its frames do."""
SHOWN_S = 0.5


class Postures:
    """Of poses (frames, joints, 3)."""

    def __init__(self, forecaster: Forecaster, poses: Array) -> None:
        joints = forecaster.spec.skeleton.joints

        def both(joint: str, of: Array = poses) -> Array:
            return of[:, [joints.index(f"{side}_{joint}") for side in ("left", "right")]]

        bones = np.diff([both("hip"), both("knee"), both("ankle")], axis=0)
        leg_m = np.median(np.linalg.norm(bones, axis=-1).sum(0))
        self.drop_m = leg_m - (both("hip")[..., 2].mean(1) - both("ankle")[..., 2].min(1))
        self.lowered = self.drop_m > LOWERED_M
        self.raised = (both("wrist")[..., 2] > both("shoulder")[..., 2]).all(1)


def on_radhar(forecaster: Forecaster, data: Recordings) -> Rows:
    """From each forecast's present pose: the share of frames, and the recordings that show it."""
    rows = [["RadHAR", "Pelvis lowered", "Recordings", "Both wrists raised", "Recordings"]]
    for name in (*EXERCISES, "RadHAR"):
        shares = []
        for _, of_take in groupby(moments(forecaster, data, name), lambda moment: id(moment[0])):
            found = [forecast for _, _, forecast in of_take]
            poses = [forecast.history[0, -1] for forecast in found if forecast]
            seen = Postures(forecaster, np.array(poses)) if poses else None
            counts = (seen.lowered.sum(), seen.raised.sum()) if seen else (0, 0)
            shares.append(np.divide(counts, len(found)))
        rows.append([name if name in EXERCISES else "Walking"])
        for each in np.transpose(shares):
            rows[-1] += [f"{each.mean():.0%}", f"{(each >= OFTEN).sum()} of {len(each)}"]
    return rows


def sit_and_stand(forecaster: Forecaster, data: Recordings) -> Rows:
    """The first person's pelvis through the replay, beside the top of their points."""
    capture = read_capture(data.folder / "captures/ti_replay_sit_stand.json")
    room, poses, figures = Room(forecaster, capture.radar), [], []
    assert capture.radar.height_m is not None
    for index, (number, points) in enumerate(capture):
        moment = room.track(points, number)
        if moment and (people := room.forecast([moment])[0]) and (forecast := people[0].forecast):
            poses.append(forecast.history[0, -1])
            own = np.concatenate((moment.people[0].clouds or [])[-3:])
            top = np.percentile(own[:, 2], 90) if len(own) else np.nan
            heights = np.array([top, people[0].position[2]]) + capture.radar.height_m
            figures.append([index * capture.radar.period_s, *heights])
    table = np.column_stack([figures, Postures(forecaster, np.array(poses)).drop_m])
    shown = table[:: round(SHOWN_S / forecaster.spec.period_s)]
    names = "Sit and stand (s)", "Top of the points (m)", "Pelvis (m)", "Lowered by (m)"
    return [
        [name, *(f"{each:.{1 if name == names[0] else 2}f}" for each in column)]
        for name, column in zip(names, shown.T, strict=True)
    ]
