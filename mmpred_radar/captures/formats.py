"""The formats of captures: how each is recognised, and who reads it.

Readers are imported when their format is met, since pandas and `rosbags` are slow to import.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, NoReturn

import numpy as np

from mmpred_models.errors import InputError
from mmpred_radar.captures import uart, uart_text
from mmpred_radar.captures.capture import Capture, Hints
from mmpred_radar.captures.cfg import cfg_lines, commands
from mmpred_radar.captures.foreign import refuse_foreign
from mmpred_radar.captures.replay import read_replay
from mmpred_radar.captures.signatures import BAG_SUFFIXES, BINARY_TABLES, UTF_16

SNIFFED_BYTES = 4096


@dataclass(frozen=True)
class Stored:
    """A capture as it lies on disk, with what else is known of it."""

    contents: Sequence[bytes]
    """One file's, or those of a recording's pieces in order."""
    source: str
    hints: Hints
    cfg: list[str] | None = None
    numbers: Sequence[float] = ()
    """In the names of the pieces."""

    @cached_property
    def first(self) -> bytes:
        return next(filter(None, self.contents), b"")

    @property
    def is_binary(self) -> bool:
        opening = self.first[:SNIFFED_BYTES]
        if opening.startswith(UTF_16):  # Or a raw sample of -2.
            text = opening.decode("utf-16", "replace")
            return len(re.findall(r"[\s -~]", text)) < len(text) / 2
        return len(re.findall(rb"[\0-\x08\x0e-\x1a]", opening)) > len(opening) / 100

    def opening_has(self, pattern: str) -> bool:
        text = self.first[:SNIFFED_BYTES].decode("utf-8-sig", "replace").replace("\r", "\n")
        return re.search(pattern, text, re.IGNORECASE | re.MULTILINE) is not None


class Format(NamedTuple):
    recognises: Callable[[Stored], bool]
    read: Callable[[Stored], Capture]


def _read_bag(stored: Stored) -> Capture:
    from mmpred_radar.captures.bags import read_bag

    return read_bag([*filter(None, stored.contents)], stored.source, stored.hints)


def _read_table(stored: Stored) -> Capture:
    from mmpred_radar.captures.points.reading import read_numbered_tables, read_point_table

    if stored.numbers:
        return read_numbered_tables(stored.contents, stored.numbers, stored.source, stored.hints)
    return read_point_table(stored.first, stored.source, stored.hints)


def _read_echo(stored: Stored) -> Capture:
    from mmpred_radar.captures.ros import read_echo

    return read_echo(b"\n".join(stored.contents), stored.source, stored.hints)


def _read_uart(stored: Stored) -> Capture:
    # As with replays, some visualizers repeat all earlier bytes in each file.
    following = [*stored.contents[1:], b""]
    pieces = [a for a, b in zip(stored.contents, following, strict=True) if not b.startswith(a)]
    return uart.read_uart(b"".join(pieces), stored.source, stored.hints.doppler_step)


def _read_uart_text(stored: Stored) -> Capture:
    packets, damaged = uart_text.packets_in(b"\n".join(stored.contents))
    if not packets:
        raise InputError(
            f"{stored.source} is a TI UART stream written as text, but no packet in it has the "
            "right length. Save only the packets' bytes, or record the port's bytes unchanged."
        )
    capture = uart.read_uart(packets, stored.source, stored.hints.doppler_step)
    capture.format += ", as text"
    capture.notes[uart.DAMAGED] += damaged
    return capture


def _is_replay(stored: Stored) -> bool:
    return (
        stored.opening_has(r'\A\s*\{\s*"(cfg|demo|device|data)"') and b'"frameData"' in stored.first
    )


def _is_mmfi_frame(stored: Stored) -> bool:
    """Rows of five float64. Other bytes, read so, give absurdly large or small numbers."""
    if not stored.is_binary or len(stored.first) % 40:
        return False
    sizes = np.abs(np.frombuffer(stored.first[: 40 * 100], "<f8"))
    return bool(
        np.isfinite(sizes).all()
        and sizes.any()
        and ((sizes == 0) | ((sizes > 1e-20) & (sizes < 1e6))).all()
    )


def _refuse_mmfi(stored: Stored) -> NoReturn:
    raise InputError(
        f"{stored.source} holds rows of five float64, as MM-Fi's radar frames do. They are read as "
        "a dataset: put the download in data/raw/mmfi/ and set dataset: mmfi (see docs/data.md)."
    )


def _is_cfg(stored: Stored) -> bool:
    """A log may open with the configuration too, but goes on with other lines."""
    if not stored.opening_has(r"^\s*(sensorStop|flushCfg|channelCfg)\b"):
        return False
    return all(line[0].isalpha() for line in commands(cfg_lines(stored.first[-SNIFFED_BYTES:]))[1:])


def _refuse_cfg(stored: Stored) -> NoReturn:
    raise InputError(
        f"{stored.source} is a radar's configuration. Give the recording, and this file with --cfg."
    )


def _refuse_binary(stored: Stored) -> NoReturn:
    raise InputError(
        f"{stored.source} is binary, and holds no point-cloud packet. If it is raw samples from a "
        "DCA1000, give the radar's .cfg, beside it or with --cfg. A port read at the wrong baud "
        "rate gives only noise: record the demo's data port at its own rate, usually 921600."
    )


FORMATS = (
    Format(lambda stored: stored.first.startswith(tuple(BAG_SUFFIXES)), _read_bag),
    Format(lambda stored: stored.first.startswith(BINARY_TABLES), _read_table),
    Format(lambda stored: any(uart.MAGIC in each for each in stored.contents), _read_uart),
    Format(_is_mmfi_frame, _refuse_mmfi),
    Format(lambda stored: stored.is_binary, _refuse_binary),
    Format(_is_replay, lambda stored: read_replay(stored.contents, stored.source)),
    Format(lambda stored: stored.opening_has(r"^[ \t]*(point_id[ \t]*:|stamp:\s*$)"), _read_echo),
    Format(lambda stored: uart_text.spelling(stored.first) is not None, _read_uart_text),
    Format(_is_cfg, _refuse_cfg),
    Format(lambda stored: True, _read_table),
)
"""The first that recognises a capture reads it."""


def format_of(stored: Stored) -> Format:
    refuse_foreign(stored.first, stored.source)
    return next(each for each in FORMATS if each.recognises(stored))


def is_uart(stored: Stored) -> bool:
    return format_of(stored).read is _read_uart


def is_text_table(stored: Stored) -> bool:
    return format_of(stored) is FORMATS[-1]


def may_be_raw_samples(stored: Stored) -> bool:
    """They have no signature: they are what is binary and nothing else."""
    return format_of(stored).read is _refuse_binary
