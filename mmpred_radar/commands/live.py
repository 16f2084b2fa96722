"""`mmpred live`: forecasts as JSON lines, always of the newest frame."""

import json
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from mmpred_models.errors import InputError
from mmpred_models.forecast import Forecast
from mmpred_radar.boards.recording import Recording
from mmpred_radar.boards.sources import Source, board, replay
from mmpred_radar.captures.capture import Hints, RadarFrame
from mmpred_radar.captures.devices import is_port
from mmpred_radar.captures.fitness import shows_movement
from mmpred_radar.commands.watch import CROWDED, UNFAMILIAR, Watch
from mmpred_radar.rooms.following import Moment
from mmpred_radar.rooms.person import Person
from mmpred_radar.rooms.room import Room
from mmpred_radar.views.view import View

WRITTEN_FIELDS = ("weights", "history", "futures", "radius", "position", "path", "path_radius")
BACKLOG_FRAMES = 1000
PROBATION_FRAMES = 200
UNFAMILIAR_FORECASTS = 5
"""In a row, before it is put in words: a known person too has an odd moment now and then."""


class Feed(NamedTuple):
    path: Path
    """A data port, or a capture."""
    hints: Hints
    baud: int | None = None
    command_port: str | None = None
    speed: float = 1.0
    record: Path | None = None


class Arrival(NamedTuple):
    frame: RadarFrame | None
    at: float


class Output:
    """JSON lines for programs; words, and perhaps a page, for people."""

    def __init__(self, view: View | None = None) -> None:
        self.view, self.lock = view, threading.Lock()
        # On a terminal the lines would bury the page's address, and say nothing that it does not.
        self.quiet = view is not None and sys.stdout.isatty()

    def line(self, record: dict[str, Any]) -> None:
        if not self.quiet:
            text = json.dumps(record, separators=(",", ":"), allow_nan=False)
            with self.lock:
                print(text, flush=True)

    def notify(self, event: str, message: str, **details: Any) -> None:
        self.line({"event": event, "message": message, **details})
        print(message, file=sys.stderr)
        if self.view and event in ("silent", "disconnected"):
            self.view.clear(message)


def backlogs(frames: Iterator[RadarFrame | None]) -> Iterator[list[Arrival]]:
    """Reads in a thread of its own, and yields all that has arrived since the last time."""
    waiting: deque[Arrival] = deque(maxlen=BACKLOG_FRAMES)
    changed, endings = threading.Event(), list[Exception | None]()

    def read() -> None:
        try:
            for frame in frames:
                waiting.append(Arrival(frame, time.monotonic()))
                changed.set()
            endings.append(None)
        except Exception as error:
            endings.append(error)
        changed.set()

    threading.Thread(target=read, daemon=True).start()
    while waiting or not endings:
        changed.wait()
        changed.clear()
        if waiting:
            yield [waiting.popleft() for _ in range(len(waiting))]
    if endings[0]:
        raise endings[0]


def forecast_line(person: Person, forecast: Forecast) -> dict[str, Any]:
    arrays = {name: getattr(forecast, name)[0] for name in WRITTEN_FIELDS}
    return {
        "person": person.id,
        "state": person.state,
        "familiar": bool(forecast.familiar[0]),
        "steps_inferred": person.steps_inferred,
        "zones": {name: entry._asdict() for name, entry in person.zones.items()},
        **{name: array.astype(float).round(4).tolist() for name, array in arrays.items()},
    }


class Live:
    def __init__(self, watch: Watch, source: Source, output: Output) -> None:
        self.watch, self.source, self.output = watch, source, output
        self.room: Room | None = None
        """Made with the first frame, since a port's rate may be unknown until then."""
        self.probation: deque[RadarFrame] | None = deque(maxlen=PROBATION_FRAMES)
        """A port's first frames, until they show enough movement to judge the radar by."""
        self.unfamiliar: dict[int, int] = {}
        """By person: their unfamiliar forecasts in a row, until that has been put in words."""
        self.crowded = False
        if source.capture.frames:
            watch.check(source.capture)
            self.probation = None

    def run(self) -> None:
        for backlog in backlogs(self.source.frames):
            moments = [(moment, each.at) for each in backlog if (moment := self._track(each.frame))]
            if moments and self.room:
                self._report(self.room, *moments[-1], skipped=len(moments) - 1)

    def _track(self, frame: RadarFrame | None) -> Moment | None:
        capture = self.source.capture
        if frame is None:
            if self.room:
                self.room.interrupt()
            return None
        if self.probation is not None:
            self.probation.append(frame)
            if shows_movement(self.probation):
                self.watch.check(replace(capture, frames=list(self.probation)))
                self.probation = None
        self.room = self.room or self.watch.room(capture)
        self.room.radar = capture.radar  # A port shows its intensity's scale with its first point.
        moment = self.room.track(frame.points, frame.number)
        return moment if moment and moment.ready else None

    def _report(self, room: Room, moment: Moment, arrived: float, skipped: int) -> None:
        if moment.people and self.probation is not None:
            return
        output, [people] = self.output, room.forecast([moment])
        if skipped:
            behind = f"fell behind by {skipped}"
            output.line({"event": "skipped", "message": behind, "forecasts": skipped})
        if not people:
            output.line({"event": "nobody", "frame": moment.frame})
        for person in people:
            assert person.forecast
            output.line(
                {"event": "forecast", "frame": moment.frame, "time": round(time.time(), 3)}
                | {"delay_ms": round(1000 * (time.monotonic() - arrived), 1), "people": len(people)}
                | forecast_line(person, person.forecast)
            )
        self._warn(moment, people)
        if output.view:
            output.view.show(room, f"Frame {moment.frame}", moment, people)

    def _warn(self, moment: Moment, people: list[Person]) -> None:
        before, self.unfamiliar = self.unfamiliar, {}
        for person in people:
            count = before.get(person.id, 0)
            if count < UNFAMILIAR_FORECASTS:
                count = 0 if person.forecast and person.forecast.familiar[0] else count + 1
                if count == UNFAMILIAR_FORECASTS:
                    message = f"what person {person.id} does is unfamiliar: {UNFAMILIAR}"
                    self.output.notify("unfamiliar", message, person=person.id)
            self.unfamiliar[person.id] = count
        if moment.unfollowed and not self.crowded:
            self.output.notify("crowded", CROWDED)
        self.crowded = moment.unfollowed > 0


def _open(watch: Watch, feed: Feed, output: Output, stack: ExitStack) -> Source:
    if not is_port(feed.path):
        if feed.record:
            raise InputError(f"--record saves a serial port's stream, and {feed.path} is no port")
        return replay(*watch.read(feed.path, feed.hints), feed.speed, output.notify)
    recording = None
    if feed.record:
        recording = stack.enter_context(Recording(feed.record, feed.hints.cfg, feed.path))
        stack.callback(lambda: print(recording.summary(), file=sys.stderr))
    ports = str(feed.path), feed.baud, feed.command_port
    return board(*ports, feed.hints, output.notify, recording)


def live(watch: Watch, feed: Feed, view_port: int | None) -> None:
    spec, name = watch.forecaster.spec, feed.path.name or feed.path.resolve().name
    view = None if view_port is None else View(view_port, spec, watch.zones, name)
    output = Output(view)
    with ExitStack() as stack:
        session = Live(watch, _open(watch, feed, output, stack), output)
        if view:
            print(f"View: {view.address}", file=sys.stderr)
        skeleton = {"joints": spec.skeleton.joints, "parents": spec.skeleton.parents}
        output.line({"event": "start", **skeleton, "period_s": spec.period_s, "marks": spec.marks})
        session.run()
    if view:
        view.end()
        output.notify("end", f"{name} has ended. The page stays at {view.address} until Ctrl-C.")
        with suppress(KeyboardInterrupt):
            while True:  # On Windows, Ctrl-C ends a sleep but not a wait for an event.
                time.sleep(60)
