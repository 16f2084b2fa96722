"""Telling a serial port from a file."""

import re
import sys
from pathlib import Path

WINDOWS_PORT = re.compile(r"(\\\\\.\\)?COM\d+\\?", re.IGNORECASE)


def is_port(path: Path) -> bool:
    """On Windows a port is no file, and is known by its name."""
    if sys.platform == "win32":
        return WINDOWS_PORT.fullmatch(str(path)) is not None
    return path.is_char_device()
