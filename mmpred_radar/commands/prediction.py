"""`mmpred predict`: forecasts for everyone in view, at every moment of a capture."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from mmpred_models.errors import InputError
from mmpred_radar.captures.capture import Hints, RadarFrame
from mmpred_radar.captures.timing import elapsed
from mmpred_radar.commands.files import check_output, replacing
from mmpred_radar.commands.forecast_table import Sighted, forecast_rows, table_writer
from mmpred_radar.commands.threads import one_ahead
from mmpred_radar.commands.watch import CROWDED, UNFAMILIAR, Watch
from mmpred_radar.rooms.following import Moment
from mmpred_radar.rooms.person import Person
from mmpred_radar.rooms.room import Room
from mmpred_radar.views.animation import SUFFIXES, Animation

BATCH_FUTURES = 640


class Thinning(NamedTuple):
    every_s: float = 0.0
    """The least time between the moments that are forecast."""
    likeliest: int | None = None
    """How many of each forecast's futures are written."""


UNTHINNED = Thinning()


def _tracked(
    room: Room, frames: Iterable[RadarFrame], every_s: float
) -> Iterator[tuple[float, Moment]]:
    """The moments that have a whole window and are due, with their times."""
    due_s = 0.0
    for time_s, frame in elapsed(frames, room.radar.period_s):
        moment = room.track(frame.points, frame.number)
        if moment and moment.ready and time_s >= due_s:
            # A measured frame period is a little off, and must not cost a whole frame.
            due_s = time_s + every_s - room.radar.period_s / 2
            yield time_s, moment


def _batches(
    room: Room, frames: Iterable[RadarFrame], every_s: float
) -> Iterator[list[tuple[float, Moment, list[Person]]]]:
    """Those moments with their people. Each batch is forecast while the next is tracked."""
    tracked, size = _tracked(room, frames, every_s), max(1, BATCH_FUTURES // room.samples)
    for batch in one_ahead(iter(lambda: list(islice(tracked, size)), [])):
        times, moments = zip(*batch, strict=True)
        yield list(zip(times, moments, room.forecast(moments), strict=True))


class Tally:
    def __init__(self) -> None:
        self.moments = self.empty = self.crowded = self.unfamiliar = 0
        self.forecasts: Counter[int] = Counter()
        """By person."""

    def add(self, moment: Moment, people: list[Person]) -> None:
        self.moments += 1
        self.empty += not people
        self.crowded += moment.unfollowed > 0
        self.forecasts.update(person.id for person in people)
        self.unfamiliar += sum(not each.forecast.familiar[0] for each in people if each.forecast)

    def report(self, output: Path) -> None:
        forecasts, people = self.forecasts.total(), len(self.forecasts)
        print(
            f"Wrote {forecasts:,} forecasts of {people:,} {'person' if people == 1 else 'people'} "
            f"to {output}. Nobody was in view at {self.empty:,} of {self.moments:,} moments."
        )
        if self.unfamiliar:
            share = f"{self.unfamiliar:,} of {forecasts:,} forecasts"
            print(f"Warning: {share} are unfamiliar: {UNFAMILIAR}.", file=sys.stderr)
        if self.crowded:
            print(f"Warning: at {self.crowded:,} moments, {CROWDED}.", file=sys.stderr)


def predict(
    watch: Watch,
    path: Path,
    hints: Hints,
    output: Path,
    animate: Path | None,
    thinning: Thinning = UNTHINNED,
) -> None:
    check_output(output, (".parquet",), path)
    if animate:
        check_output(animate, SUFFIXES, path)
    capture, frames = watch.read(path, hints)
    watch.check(capture)
    room, tally = watch.room(capture), Tally()
    animation = Animation(room, path.resolve().name)
    likeliest = min(thinning.likeliest or room.samples, room.samples)
    with replacing(output) as partial, table_writer(partial, room) as writer:
        for batch in one_ahead(_batches(room, frames, thinning.every_s)):
            sighted = []
            for time_s, moment, people in batch:
                tally.add(moment, people)
                sighted += [Sighted(time_s, moment, p, p.forecast) for p in people if p.forecast]
                if animate:
                    animation.add(f"{time_s:.1f} s", moment, people)
            writer.write_table(forecast_rows(sighted, room, likeliest))
        if not tally.moments:
            needed_s = room.spec.radar_frames * room.spec.period_s
            raise InputError(
                f"{path} has no unbroken stretch of {needed_s:.2g} s, which a forecast needs"
            )

    tally.report(output)
    if animate:
        with replacing(animate) as partial:
            animation.write(partial)
        print(f"Animated {animation.summary()} in {animate}.")
