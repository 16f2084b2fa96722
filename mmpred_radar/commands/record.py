"""`mmpred record`: a board's stream, to a file."""

import math
import sys
import time
from contextlib import suppress
from pathlib import Path

from mmpred_models.errors import InputError
from mmpred_radar.boards.connection import Connection
from mmpred_radar.boards.recording import Recording
from mmpred_radar.captures.cfg import cfg_lines, commands
from mmpred_radar.captures.devices import is_port


def record(
    port: Path,
    output: Path,
    cfg: Path | None,
    baud: int | None,
    command_port: str | None,
    seconds: float | None,
) -> None:
    def say(_: str, message: str) -> None:
        print(message, file=sys.stderr)

    if not is_port(port):
        raise InputError(f"{port} is not a serial port")
    with Recording(output, cfg, port) as recording, suppress(KeyboardInterrupt):
        lines = commands(cfg_lines(cfg.read_bytes())) if cfg else []
        connection = Connection(str(port), baud, command_port, lines, say)
        connection.until = time.monotonic() + (math.inf if seconds is None else seconds)
        print(f"Recording {port}. Stop with Ctrl-C.", file=sys.stderr)
        for data in connection:
            recording.write(data or b"")
    if not recording.packets:
        raise InputError(f"no packets came from {port}. Is this the data port, at this baud?")
    print(recording.summary())
