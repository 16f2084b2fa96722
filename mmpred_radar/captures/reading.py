"""Read a capture, recognising its format by its content."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mmpred_models.errors import InputError
from mmpred_radar.arrays import real_points
from mmpred_radar.captures import limits
from mmpred_radar.captures.axes import axes_matrix, turned
from mmpred_radar.captures.capture import Capture, Hints, Mounting, RadarFrame
from mmpred_radar.captures.cfg import cfg_lines, parse_cfg
from mmpred_radar.captures.devices import is_port
from mmpred_radar.captures.example import find_capture
from mmpred_radar.captures.folders import pieces_of
from mmpred_radar.captures.formats import Stored, format_of, may_be_raw_samples
from mmpred_radar.captures.streams import Stream, chunks_in


def parse(
    contents: Sequence[bytes],
    source: str,
    hints: Hints,
    cfg: list[str] | None = None,
    numbers: Sequence[float] = (),
) -> Capture:
    stored = Stored(contents, source, hints, cfg, numbers)
    if not stored.first:
        raise InputError(f"{source} is empty")
    return format_of(stored).read(stored)


def parse_raw_samples(stream: Stream, hints: Hints, cfg: list[str] | None) -> Capture | None:
    """None if the stream is in another format. Raw samples may be of any size."""
    if cfg is None or not may_be_raw_samples(Stored([stream.head], stream.source, hints, cfg)):
        return None
    from mmpred_radar.captures.dca1000 import read_dca1000  # SciPy is slow to import.

    return read_dca1000(stream, cfg, hints.cfg or "its .cfg")


def apply_settings(capture: Capture, hints: Hints, cfg: list[str] | None) -> None:
    """The user's word, then the radar's configuration, then what the capture itself says."""
    if cfg is not None:
        config = parse_cfg(cfg, hints.cfg or f"the .cfg of {capture.source}")
        capture.period_s = config.period_s or capture.period_s
        if config.mounting.height_m is not None:
            capture.mounting = config.mounting
    if hints.rate_hz:
        capture.period_s = 1 / hints.rate_hz
    height, tilt = capture.mounting
    capture.mounting = Mounting(
        height if hints.height_m is None else hints.height_m,
        tilt if hints.tilt_deg is None else hints.tilt_deg,
    )
    capture.axes_given = hints.axes is not None


def cleaned(frame: RadarFrame, capture: Capture, axes: str | None) -> RadarFrame:
    real = real_points(frame.points)
    capture.notes["rows dropped: placeholders, or not finite"] += len(real) - int(real.sum())
    points = frame.points[real] if axes is None else turned(frame.points[real], axes_matrix(axes))
    bystanders = None if frame.bystanders is None else frame.bystanders[real]
    owners = None if frame.owners is None else frame.owners[real]
    return frame._replace(points=points, bystanders=bystanders, owners=owners)


def finish(capture: Capture, hints: Hints, cfg: list[str] | None) -> Capture:
    if not capture.frames:
        raise InputError(f"{capture.source} holds no frames")
    apply_settings(capture, hints, cfg)
    capture.frames = [cleaned(frame, capture, hints.axes) for frame in capture.frames]
    if not any(frame.points[:, 4].any() for frame in capture.frames):
        capture.intensity = "absent"
    return capture


def _check_size(path: Path, size: int) -> None:
    if size > limits.MAX_BYTES:
        raise InputError(
            f"{path} holds {size:,} bytes; the limit for a capture is {limits.MAX_BYTES:,}. Give a "
            "part of it: of a bag, the radar's topic; of replays that each repeat the ones "
            "before, the last. Raw samples have no limit, but need their .cfg."
        )


def cfg_for(path: Path, hints: Hints, beside: list[Path]) -> list[str] | None:
    if len(beside) > 1 and not hints.cfg:
        raise InputError(f"{path} holds several .cfg files. Choose one with --cfg.")
    cfg_path = hints.cfg or next(iter(beside), None)
    return cfg_lines(Path(cfg_path).read_bytes()) if cfg_path else None


def read_capture(path: str | Path, hints: Hints | None = None, **options: Any) -> Capture:
    """A file, or a folder of a recording's pieces, as the commands read it.

    The options are the commands': `rate_hz`, `cfg`, `height_m`, `tilt_deg`, `axes`, `columns`,
    `doppler_step` and `topic`.
    """
    path, hints = find_capture(Path(path)), replace(hints or Hints(), **options)
    try:
        if is_port(path):
            raise InputError(f"{path} is a port or device, not a file. `mmpred live` reads ports.")
        files, numbers, configurations = pieces_of(path)
        cfg = cfg_for(path, hints, configurations)
        size = sum(file.stat().st_size for file in files)
        # A pipe has no size, and cannot be read twice.
        if size and (
            raw := parse_raw_samples(Stream(chunks_in(files), size, str(path)), hints, cfg)
        ):
            return finish(raw, hints, cfg)
        _check_size(path, size)
        contents = [file.read_bytes() for file in files]
    except OSError as error:
        raise InputError(f"cannot read {error.filename or path}: {error.strerror}") from error
    return finish(parse(contents, str(path), hints, cfg, numbers), hints, cfg)
