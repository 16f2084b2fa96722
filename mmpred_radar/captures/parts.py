"""A long capture, a part at a time, so that memory does not grow with it.

That is done for a UART stream, and for a text table that needs no mending. Others are one part.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from mmpred_models.errors import InputError
from mmpred_radar.captures import uart
from mmpred_radar.captures.capture import Capture, Hints, RadarFrame
from mmpred_radar.captures.folders import pieces_of
from mmpred_radar.captures.formats import Stored, is_text_table, is_uart
from mmpred_radar.captures.reading import cfg_for, finish, parse, read_capture
from mmpred_radar.captures.streams import chunks_in
from mmpred_radar.captures.timing import period_from

LONGEST_WHOLE_BYTES = 2**24
PART_BYTES = 2**22
OVERLAP_BYTES = 2**18
"""A table's parts share this much, to show that they are read alike."""
TOP_LINES = 60
"""Each part is read under the table's first lines, among which its header is."""


def _same(one: RadarFrame, other: RadarFrame) -> bool:
    """A table with no counter numbers each part's frames from 0, so a time comes first."""
    at_once = one.number == other.number if one.time_s is None else one.time_s == other.time_s
    return at_once and np.array_equal(one.points, other.points)


def _alike(one: Capture, other: Capture) -> bool:
    return (one.has_doppler, one.intensity) == (other.has_doppler, other.intensity)


def _uart_parts(path: Path, hints: Hints, cfg: list[str] | None) -> Iterator[Capture]:
    reader = uart.PacketReader(str(path), hints.doppler_step)
    for frames in filter(None, uart.stamped_frames(reader, chunks_in([path], PART_BYTES))):
        notes, reader.capture.notes = reader.capture.notes, Counter()
        period_s = reader.period_s() or period_from(frames)
        part = replace(reader.capture, frames=frames, period_s=period_s, notes=notes)
        yield finish(part, hints, cfg)


def _overlapping_lines(path: Path) -> Iterator[tuple[bytes, bool]]:
    """Whole lines, and whether they are the last."""
    with path.open("rb") as file:
        top = b"".join(file.readline(OVERLAP_BYTES) for _ in range(TOP_LINES))
        shared = b""
        while lines := file.read(PART_BYTES) + file.readline(OVERLAP_BYTES):
            yield top + shared + lines, not file.peek(1)
            shared = lines[-OVERLAP_BYTES:].partition(b"\n")[2]


def _table_parts(path: Path, hints: Hints, cfg: list[str] | None) -> Iterator[Capture | None]:
    """Ends with None where only the whole table can say how it is to be read."""
    before: Capture | None = None
    for lines, is_last in _overlapping_lines(path):
        try:
            part = parse([lines], str(path), hints, cfg)
            # Rows that were sorted or dropped would be counted twice, and sorted in parts.
            mended = any(n and not note.startswith("columns") for note, n in part.notes.items())
        except InputError:  # Its line numbers would be wrong.
            break
        frames = part.frames if is_last else part.frames[:-1]  # The last may be cut short.
        if before:
            last = before.frames[-1]
            places = [place for place, frame in enumerate(frames) if _same(frame, last)]
            if len(places) != 1 or not _alike(part, before):
                break
            step = last.number - frames[places[0]].number
            frames = [each._replace(number=each.number + step) for each in frames[places[0] + 1 :]]
            part.notes.clear()
        if mended or not frames:
            break
        before = replace(part, frames=frames)
        yield finish(replace(before), hints, cfg)
    else:
        return
    yield None


def read_parts(path: Path, hints: Hints) -> Iterator[Capture]:
    """Consecutive parts, each with its own notes. The first one's frame rate holds for all."""
    parts: Iterator[Capture | None] = iter([])
    if path.is_file() and path.stat().st_size > LONGEST_WHOLE_BYTES:
        cfg = cfg_for(path, hints, pieces_of(path).configurations)
        opening = Stored([next(chunks_in([path], PART_BYTES))], str(path), hints, cfg)
        if is_uart(opening):
            parts = _uart_parts(path, hints, cfg)
        elif is_text_table(opening):
            parts = _table_parts(path, hints, cfg)
    given, last = 0, None
    for part in chain([next(parts, None)], parts):
        if part is None:
            part = read_capture(path, hints)
            if last and not _continues(part, given, last):
                raise InputError(
                    f"the later rows of {path} change how its first are read. Save it whole with "
                    "`mmpred inspect --save points.parquet`, and give that file."
                )
            part.frames = part.frames[given:]
        if part.frames:
            given, last = given + len(part.frames), replace(part, frames=part.frames[-1:])
            yield part


def _continues(whole: Capture, given: int, last: Capture) -> bool:
    fits = len(whole.frames) >= given and _same(whole.frames[given - 1], last.frames[0])
    return fits and _alike(whole, last)
