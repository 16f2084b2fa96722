"""Whether the right people are found, and keep their ids."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment

from benchmarks.room.recordings import RADAR, Recordings, Take, followed, overlaid
from mmpred_models import Forecaster
from mmpred_models.clouds.centring import someone_moves
from mmpred_models.clouds.cropping import crop_and_pad
from mmpred_models.clouds.windowing import pad
from mmpred_radar import Person, Room, read_capture
from mmpred_radar.arrays import Array
from mmpred_radar.captures.axes import tilt_matrix

Rows = list[list[str]]
Places = dict[int, Array]
"""One frame's people on the floor, by id."""
SAME_PERSON_M = 1.0
OVERLAY_FRAMES, CROSSING_FRAMES, CROSSINGS = 100, 300, 24
LAYOUTS: dict[str, list[tuple[float, float]]] = {
    "Two, 1.5 m across": [(-0.75, 0), (0.75, 0)],
    "Two, 2 m across": [(-1, 0), (1, 0)],
    "Two, 1.5 m in depth": [(0, 0), (0, 1.5)],
    "Three in a row, 1.5 m": [(-1.5, 0), (0, 0), (1.5, 0)],
    "Three in a triangle, 2 m": [(-1, 0), (1, 0), (0, 1.75)],
}
OVERLAYS_EACH = 10


def tracked(forecaster: Forecaster, clouds: Sequence[Array]) -> list[Places]:
    room = Room(forecaster, RADAR)
    moments = filter(None, map(room.track, clouds))
    return [{each.id: each.place[:2] for each in moment.people} for moment in moments]


def idf1(found: list[Places], truth: list[Places]) -> float:
    """The share of all sightings that agree, once each true person is given one id for good."""
    agreed = Counter(
        (true_id, found_id)
        for ours, theirs in zip(found, truth, strict=True)
        for true_id, found_id in product(theirs, ours)
        if np.linalg.norm(ours[found_id] - theirs[true_id]) < SAME_PERSON_M
    )
    table = np.zeros(np.max([*agreed, (0, 0)], 0) + 1)
    for pair, frames in agreed.items():
        table[pair] = frames
    matched = table[linear_sum_assignment(-table)].sum()
    return float(2 * matched / sum(map(len, found + truth)))


def _nearest(people: list[Person], place: Array) -> Person | None:
    gaps = [float(np.linalg.norm(person.position[:2] - place[:2])) for person in people]
    return people[int(np.argmin(gaps))] if gaps and min(gaps) < 0.75 else None


def _own(frames: list[list[Person]], take: Take, everyone: list[Take]) -> list[list[Person]]:
    """Those nearer to this take than to another. Before it is noticed, a neighbour is not it."""

    def nearest(person: Person, now: int) -> Take:
        return min(
            everyone, key=lambda each: math.dist(each.truth[now, 0, :2], person.position[:2])
        )

    return [[p for p in people if nearest(p, now) is take] for now, people in enumerate(frames)]


def _ade(frames: list[list[Person]], take: Take) -> Array:
    """Best of the futures, in each frame. NaN where the person has no forecast."""
    errors = np.full(len(frames), np.nan)
    for now, people in enumerate(frames):
        if (person := _nearest(people, take.truth[now, 0])) and person.forecast:
            futures = person.forecast.futures[0]
            true = take.truth[now + 1 : now + 1 + futures.shape[1]]
            if len(true) == futures.shape[1]:
                gaps = (futures - (true - true[:, :1])).reshape(*futures.shape[:2], -1)
                errors[now] = np.linalg.norm(gaps, axis=2).mean(1).min()
    return errors


def _groups(data: Recordings, size: int, rng: np.random.Generator) -> Iterator[list[Take]]:
    long = [take for take in data.mars if len(take.clouds) >= OVERLAY_FRAMES]
    for _ in range(OVERLAYS_EACH):
        takes = [long[index] for index in rng.choice(len(long), size, replace=False)]
        starts = [rng.integers(len(take.clouds) - OVERLAY_FRAMES + 1) for take in takes]
        yield [take.cut(start, OVERLAY_FRAMES) for take, start in zip(takes, starts, strict=True)]


def overlays(forecaster: Forecaster, data: Recordings) -> Rows:
    def run(clouds: list[Array]) -> list[list[Person]]:
        return list(followed(Room(forecaster, RADAR), clouds))

    rows = [["MARS overlaid", "Count right", "Ids changed", "ADE", "Alone there", "As recorded"]]
    rng, first = np.random.default_rng(0), forecaster.spec.radar_frames - 1
    for name, layout in LAYOUTS.items():
        right, changes, errors = list[bool](), 0, []
        for takes in _groups(data, len(layout), rng):
            placed = [take.moved(*step) for take, step in zip(takes, layout, strict=True)]
            together = run(overlaid(placed))
            right += [len(people) == len(layout) for people in together[first:]]
            for take, moved in zip(takes, placed, strict=True):
                own = _own(together, moved, placed)
                seen = map(_nearest, own, moved.truth[:, 0])
                changes += int(np.count_nonzero(np.diff([each.id for each in seen if each])))
                runs = (own, moved), (run(moved.clouds), moved), (run(take.clouds), take)
                errors.append([_ade(*each) for each in runs])
        every = np.concatenate(errors, 1)
        ades = every[:, np.isfinite(every).all(0)].mean(1)
        rows.append([name, f"{np.mean(right):.1%}", str(changes), *(f"{e:.3f}" for e in ades)])
    return rows


def untracked(forecaster: Forecaster, data: Recordings) -> Rows:
    """`Forecaster.predict` by itself: what it keeps of windows that show several people."""
    spec, rng = forecaster.spec, np.random.default_rng(0)

    def cropped(clouds: list[Array], crowds: bool = True) -> torch.Tensor:
        windows = torch.from_numpy(pad(clouds)).unfold(0, spec.radar_frames, 1).movedim(-1, 1)
        return crop_and_pad(windows, spec.points, spec.sensor, crowds=crowds)

    rows = [["With no tracking", "Seen", "Others' points, median", "Over 10% others'"]]
    for name, layout in LAYOUTS.items():
        seen, foreign = [], []
        for takes in _groups(data, len(layout), rng):
            placed = [take.moved(*step) for take, step in zip(takes, layout, strict=True)]
            for tag, take in enumerate(placed, 1):
                for cloud in take.clouds:
                    cloud[:, 4] = tag
            kept = cropped(overlaid(placed))
            counts = torch.stack([(kept[..., 4] == tag).sum((1, 2)) for tag in (1, 2, 3)])
            foreign += (1 - counts.amax(0) / counts.sum(0)).tolist()
            seen += someone_moves(kept, spec.sensor).tolist()
        shares = np.mean(seen), np.median(foreign), np.mean(np.greater(foreign, 0.1))
        rows.append([name, *(f"{share:.1%}" for share in shares)])
    alone = (take.clouds for take in data.mars if len(take.clouds) >= spec.radar_frames)
    changed = torch.cat([(cropped(c) != cropped(c, False)).flatten(1).any(1) for c in alone])
    return [
        *rows,
        [f"A lone person's windows that change: {changed.float().mean():.1%}", "", "", ""],
    ]


def lone(forecaster: Forecaster, data: Recordings) -> Rows:
    rows = [["Alone", "Recordings", "Exactly one", "Worst recording", "More than one", "Ids"]]
    long_takes = [take for take in data.mars if len(take.clouds) >= OVERLAY_FRAMES]
    for name, takes in (data.walkers | {"MARS": long_takes}).items():
        runs = [tracked(forecaster, take.clouds) for take in takes]
        counts = [np.array([len(people) for people in run]) for run in runs]
        every, worst = np.concatenate(counts), min(np.mean(each == 1) for each in counts)
        shares = (f"{share:.1%}" for share in (np.mean(every == 1), worst, np.mean(every > 1)))
        rows.append([name, str(len(runs)), *shares, str(sum(len(set().union(*r)) for r in runs))])
    empty = read_capture(data.folder / "captures/ti_demo_room.dat")
    room = Room(forecaster, empty.radar)
    occupied = np.mean([bool(room.push(points, number)) for number, points in empty])
    return [*rows, [f"An empty room: someone in {occupied:.1%} of frames", *[""] * 5]]


def crossings(forecaster: Forecaster, data: Recordings) -> Rows:
    """Two stretches of walking to and fro. In every other pair, one is mirrored, to make an X."""
    rows = [["Walkers overlaid", "IDF1", "Worst pair", "Each alone", "Meetings"]]
    rng = np.random.default_rng(0)
    for name in (name for name in data.walkers if "mmGait" in name):
        scores, alone, meetings, takes = [], [], 0, data.walkers[name]
        for index in range(CROSSINGS):
            pair = [takes[each] for each in rng.integers(len(takes), size=2)]
            pair = [t.cut(rng.integers(300, len(t.clouds) - 400), CROSSING_FRAMES) for t in pair]
            pair[1] = pair[1].mirrored() if index % 2 else pair[1]
            truth = [dict(enumerate(at)) for at in zip(pair[0].truth, pair[1].truth, strict=True)]
            scores.append(idf1(tracked(forecaster, overlaid(pair)), truth))
            alone += [
                idf1(tracked(forecaster, t.clouds), [{0: at} for at in t.truth]) for t in pair
            ]
            close = np.linalg.norm(pair[0].truth - pair[1].truth, axis=1) < SAME_PERSON_M
            meetings += int((np.diff(close.astype(int), prepend=0) == 1).sum())
        figures = np.mean(scores), min(scores), np.mean(alone)
        rows.append([name, *(f"{each:.3f}" for each in figures), str(meetings)])
    return rows


def against_ti(forecaster: Forecaster, data: Recordings) -> Rows:
    """TI's tracker is a peer, not the truth."""
    capture = read_capture(data.unpack("several-people/*", split=False)[0].parent)
    room, levelling = Room(forecaster, capture.radar), tilt_matrix(capture.radar.tilt_deg)
    ours, theirs = list[Places](), list[Places]()
    for frame in capture.frames:
        if moment := room.track(frame.points, frame.number):
            ours.append({each.id: each.place[:2] for each in moment.people})
            tracks = np.empty((0, 4)) if frame.tracks is None else frame.tracks
            theirs.append({int(track[0]): (track[1:] @ levelling)[:2] for track in tracks})
    rows = [["TI's track", "Frames", "One of ours within 1 m", "Median gap (m)"]]
    for track in sorted(set().union(*theirs)):
        gaps = np.array(
            [
                min((np.linalg.norm(place - ti[track]) for place in we.values()), default=np.inf)
                for we, ti in zip(ours, theirs, strict=True)
                if track in ti
            ]
        )
        near = gaps[gaps < SAME_PERSON_M]
        median = f"{np.median(near):.2f}" if len(near) else ""
        rows.append([str(track), str(len(gaps)), f"{len(near) / len(gaps):.0%}", median])
    same = np.mean([len(we) == len(ti) for we, ti in zip(ours, theirs, strict=True)])
    return [*rows, [f"Same count in {same:.0%}; IDF1 {idf1(ours, theirs):.2f}", "", "", ""]]
