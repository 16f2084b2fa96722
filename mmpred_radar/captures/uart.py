"""TI's UART stream, from a file or a live port. Bytes get lost, so damage is expected."""

import re
import struct
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain
from statistics import median

import numpy as np

from mmpred_models.errors import InputError
from mmpred_radar.arrays import Array
from mmpred_radar.captures import tlv
from mmpred_radar.captures.capture import PERIODS_S, Capture, RadarFrame
from mmpred_radar.captures.timing import period_from

MAGIC = bytes([2, 1, 4, 3, 6, 5, 8, 7])
STAMP = re.compile(rb"mmpred-time (\d{1,12}\.\d{6})\n" + MAGIC)
LONGEST_STAMP = 40
SHORTEST_PACKET, LONGEST_PACKET = 36, 2**20
CLOCKED_PLATFORMS, CLOCK_HZ = (0xA1843, 0xA6843), 200e6
MOST_SUBFRAMES = 4
PADDED_TO = 32
PACKETS_TO_JUDGE = 50
DAMAGED = "damaged packets dropped"
UNREAD = "whole packets dropped: their points are missing, or in an unknown layout"


class UnreadPoints(ValueError):
    """A packet is whole, but gives no points although it has some."""


def _blocks(
    packet: bytes, start: int, count: int, head_counts: bool
) -> tuple[dict[int, bytes], int]:
    """Payloads by type, and where they end. `head_counts`: a length includes its own 8 bytes."""
    blocks = {}
    for _ in range(count):
        kind, length = struct.unpack_from("<2I", packet, start)
        end = start + length + (0 if head_counts else 8)
        if not start + 8 <= end <= len(packet):
            raise ValueError("a block overruns its packet")
        blocks[kind], start = packet[start + 8 : end], end
    return blocks, start


def _has_checksum(packet: bytes) -> bool:
    """Whether it opens with the people-counting firmware's 48-byte header."""
    return len(packet) >= 48 and sum(struct.unpack_from("<24H", packet)) % 0xFFFF == 0


def _people_counting_points(packet: bytes) -> Array | None:
    blocks, _ = _blocks(packet, 48, struct.unpack_from("<H", packet, 44)[0], True)
    payload = blocks.get(tlv.LEGACY_POINTS)
    try:
        return tlv.compressed(payload) if payload else None
    except (ValueError, struct.error) as error:
        raise UnreadPoints from error


def _fills(packet: bytes, header: int, count: int) -> bool:
    """Whether the blocks fill the packet, if they start after a header of that length."""
    try:
        blocks, end = _blocks(packet, header, count, False)
    except (ValueError, struct.error):
        return False
    return 0 not in blocks and len(blocks) == count and len(packet) - end < PADDED_TO


class PacketReader:
    """Feed it bytes in pieces of any size. It holds at most one packet's worth."""

    def __init__(self, source: str, doppler_step: float | None = None) -> None:
        self.capture = Capture(source, "TI UART stream", [], intensity="absent")
        """What the stream has shown about itself so far. Its `frames` stay empty."""
        self.doppler_step = doppler_step
        self.buffer = bytearray()
        self.headers: Counter[str] = Counter()
        self.clock: deque[tuple[int, int]] = deque(maxlen=200)
        self.votes: Counter[int] = Counter()
        """For each length of header: the packets that only it makes sense of."""
        self.subframes: list[RadarFrame] = []
        """Of a frame that may not be complete yet."""
        self.subframe = self.last_subframe = 0
        self.has_points = False

    def feed(self, data: bytes, last: bool = False) -> list[RadarFrame]:
        self.buffer += data
        frames = []
        for packet in self._packets(last):
            try:
                with np.errstate(all="ignore"):
                    frame, subframe = self._frame(packet)
            except InputError:
                raise
            except (ValueError, struct.error) as error:
                self.capture.notes[UNREAD if isinstance(error, UnreadPoints) else DAMAGED] += 1
                self._check_layout(PACKETS_TO_JUDGE)
                continue
            self.has_points |= len(frame.points) > 0
            if self.subframes and (
                frame.number != self.subframes[0].number or subframe <= self.subframe
            ):
                frames.append(self._joined_subframes())
            self.subframes.append(frame)
            self.subframe, self.last_subframe = subframe, max(subframe, self.last_subframe)
        if self.subframes and (last or self.subframe == self.last_subframe):
            frames.append(self._joined_subframes())
        if last:
            self._check_layout(1)
        return frames

    def _joined_subframes(self) -> RadarFrame:
        """With `advFrameCfg`, each subframe has a packet, and all have the frame's number."""
        parts, self.subframes = self.subframes, []
        if len(parts) == 1:
            return parts[0]
        self.capture.notes["frames joined from subframes"] += 1
        return RadarFrame(parts[0].number, np.concatenate([part.points for part in parts]))

    def _check_layout(self, enough: int) -> None:
        """A stream that gives only empty frames must not pass for an empty room."""
        unread = self.capture.notes[UNREAD]
        if unread >= enough and not self.has_points:
            raise InputError(
                f"{self.capture.source} holds whole TI packets, but {unread:,} of them have points "
                "that were not sent (see guiMonitor in the .cfg) or are in an unknown layout, such "
                "as the 2D one of the short-range radar demo. Record with the out-of-box or the "
                "3D people tracking demo."
            )

    def _packets(self, last: bool) -> Iterator[bytes]:
        buffer = self.buffer
        while (start := buffer.find(MAGIC)) >= 0:
            del buffer[:start]
            length = (
                int.from_bytes(buffer[12:16], "little") if len(buffer) >= 16 else LONGEST_PACKET
            )
            sound = SHORTEST_PACKET <= length <= LONGEST_PACKET
            if sound and buffer.find(MAGIC, 1, length + len(MAGIC) - 1) < 0:
                # A packet that lost a few bytes ends inside the next magic word: wait and see.
                cuts = range(length - len(MAGIC) + 1, length)
                if len(buffer) >= length and (last or not any(self._may_open(cut) for cut in cuts)):
                    yield bytes(buffer[:length])
                    del buffer[:length]
                    continue
                if not last:
                    return
            self.capture.notes[DAMAGED] += 1
            del buffer[: len(MAGIC)]
        del buffer[: 1 - len(MAGIC)]

    def _may_open(self, at: int) -> bool:
        return MAGIC.startswith(self.buffer[at : at + len(MAGIC)])

    def _frame(self, packet: bytes) -> tuple[RadarFrame, int]:
        """With the number of its subframe."""
        version, _, platform, number, cycles, detected, count = struct.unpack_from("<7I", packet, 8)
        subframe = int.from_bytes(packet[36:40], "little")
        # One header in 65,535 has a right checksum by chance, so the stream's majority decides.
        checksummed = _has_checksum(packet)
        self.headers["checksummed" if checksummed else "plain"] += 1
        if self.headers["checksummed"] > self.headers["plain"]:
            if not checksummed:
                raise ValueError("the header's checksum is wrong")
            return RadarFrame(number, self._padded(_people_counting_points(packet))), 0
        if version >> 24 < 3:
            points, header = self._old_sdk_points(packet, count)
            has_subframe = header == 40 and subframe < MOST_SUBFRAMES
            return RadarFrame(number, points), subframe if has_subframe else 0
        header = self._header_length(packet, count)
        blocks, _ = _blocks(packet, header, count, False)
        try:
            found = tlv.modern(blocks, area_scanner=header == 44)
        except (ValueError, struct.error) as error:
            raise UnreadPoints from error
        if found is None and detected:
            raise UnreadPoints
        subframe = subframe if subframe < MOST_SUBFRAMES else 0  # The xWRL6432 sends -1.
        is_clocked = version >> 24 == 3 and platform in CLOCKED_PLATFORMS and tlv.POINTS in blocks
        if is_clocked and not subframe:
            self.clock.append((number, cycles))
        return RadarFrame(number, self._padded(found)), subframe

    def _header_length(self, packet: bytes, count: int) -> int:
        """The Area Scanner's header has one more word than the others', and nothing says so."""
        fitting = [header for header in (40, 44) if _fills(packet, header, count)]
        if len(fitting) == 1:
            self.votes[fitting[0]] += 1
        return 44 if self.votes[44] > self.votes[40] else 40

    def _padded(self, points: Array | None) -> Array:
        if points is None:
            return np.empty((0, 5))
        if points.shape[1] == 5:
            self.capture.intensity = "dB"
            return points
        return np.column_stack([points, np.zeros(len(points))])

    def _old_sdk_points(self, packet: bytes, count: int) -> tuple[Array, int]:
        """With the length of the header."""
        fits = []
        for header in (36, 40):
            try:
                blocks, end = _blocks(packet, header, count, False)
                payload = blocks.get(tlv.POINTS)
                points = tlv.fixed_point(payload) if payload else np.empty((0, 5))
                fits.append((end, points, header))
            except (ValueError, struct.error):
                continue
        if not fits:
            raise UnreadPoints
        end, points, header = max(fits, key=lambda fit: fit[0])
        if len(packet) - end >= PADDED_TO:
            raise UnreadPoints
        if not len(points):
            return points, header
        if self.doppler_step is not None:
            self.capture.intensity = "linear"
            return points * (1, 1, 1, self.doppler_step, 1), header
        raise InputError(
            f"{self.capture.source} is from SDK 1 or 2, which gives Doppler in bins. "
            "Give the metres a second in a bin with --doppler-step."
        )

    def period_s(self) -> float | None:
        """From the CPU cycle counter, where its speed is known."""
        pairs = zip(self.clock, list(self.clock)[1:], strict=False)
        ticks = [(then - now) % 2**32 for (a, now), (b, then) in pairs if b == a + 1]
        period = median(ticks) / CLOCK_HZ if ticks else 0
        return period if PERIODS_S[0] <= period <= PERIODS_S[1] else None


def stamp(time_s: float) -> bytes:
    """What a recording puts before each packet: the Unix time at which it began to arrive."""
    return b"mmpred-time %.6f\n" % time_s


def stamped_frames(reader: PacketReader, chunks: Iterable[bytes]) -> Iterator[list[RadarFrame]]:
    """Each chunk's frames, and then the last ones. Those of a plain stream have no times."""
    held, time_s = b"", None

    def fed(data: bytes, last: bool = False) -> list[RadarFrame]:
        return [frame._replace(time_s=time_s) for frame in reader.feed(data, last)]

    for chunk in chunks:
        *stamped, rest = STAMP.split(held + chunk)
        frames = []
        for before, stated in zip(stamped[::2], stamped[1::2], strict=True):
            # With the next magic word, so that the reader knows that this packet has ended.
            frames += fed(before + MAGIC)
            time_s = float(stated)
        held = rest[-LONGEST_STAMP:]
        yield frames + fed(rest[:-LONGEST_STAMP])
    yield fed(held, last=True)


def read_uart(content: bytes, source: str, doppler_step: float | None) -> Capture:
    reader = PacketReader(source, doppler_step)
    reader.capture.frames = [*chain.from_iterable(stamped_frames(reader, [content]))]
    if not reader.capture.frames:
        raise InputError(
            f"{source} has the magic word of TI's packets, but no packet that can be read: bytes "
            "were lost, or it is from a demo with another header. Record with the out-of-box or "
            "the 3D people tracking demo."
        )
    reader.capture.period_s = reader.period_s() or period_from(reader.capture.frames)
    return reader.capture
