"""Where live frames come from: a serial port, or a capture replayed at its own pace."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from mmpred_models.clouds.windowing import LONGEST_GAP_S
from mmpred_radar.boards.connection import Connection, Notify
from mmpred_radar.boards.recording import Recording
from mmpred_radar.captures.capture import Capture, Hints, RadarFrame
from mmpred_radar.captures.cfg import cfg_lines, commands
from mmpred_radar.captures.reading import apply_settings, cleaned
from mmpred_radar.captures.timing import elapsed
from mmpred_radar.captures.uart import PacketReader

FRAMES_TO_TIME = 10


@dataclass(frozen=True)
class Source:
    capture: Capture
    """What is known of the radar. A port's has no frames, and fills in as they arrive."""
    frames: Iterator[RadarFrame | None]
    """None marks a break in the stream."""


def replay(
    capture: Capture, recorded: Iterable[RadarFrame], speed: float, notify: Notify
) -> Source:
    period_s = capture.known_period_s()

    def frames() -> Iterator[RadarFrame]:
        due, before_s = time.monotonic(), 0.0
        for time_s, frame in elapsed(recorded, period_s):
            wait_s, before_s = time_s - before_s, time_s
            if (gap_s := round(wait_s - period_s, 3)) > LONGEST_GAP_S:
                notify("gap", f"no frames for {gap_s:,.1f} s before frame {frame.number}: skipped")
                wait_s = period_s
            due += wait_s / speed
            time.sleep(max(0.0, due - time.monotonic()))
            yield frame

    return Source(capture, frames())


def board(
    name: str,
    baud: int | None,
    command_port: str | None,
    hints: Hints,
    notify: Notify,
    recording: Recording | None = None,
) -> Source:
    reader = PacketReader(name, hints.doppler_step)
    capture, cfg = reader.capture, cfg_lines(hints.cfg.read_bytes()) if hints.cfg else None
    apply_settings(capture, hints, cfg)
    connection = Connection(name, baud, command_port, commands(cfg or []), notify)

    def frames() -> Iterator[RadarFrame | None]:
        for data in connection:
            if recording:
                recording.write(data or b"")
            if data is None:
                reader.buffer.clear()
                yield None
                continue
            for frame in reader.feed(data):
                if capture.period_s is None and reader.headers.total() >= FRAMES_TO_TIME:
                    capture.period_s = reader.period_s()
                    capture.known_period_s()
                if capture.period_s is not None:
                    yield cleaned(frame, capture, hints.axes)

    return Source(capture, frames())
