"""A board's bytes, through unplugging and resets."""

import math
import os
import sys
import time
from collections.abc import Callable, Iterator

import serial

from mmpred_models.errors import InputError
from mmpred_radar.boards.starting import start_board, stated_baud
from mmpred_radar.captures.uart import MAGIC

DATA_BAUD = 921_600
RETRY_S = 0.5
SILENCE_S = 3.0
READ_S = 0.25
PORT_ERRORS: tuple[type[Exception], ...] = (OSError,)
if sys.platform != "win32":
    import termios

    # pyserial lets termios's own error through when a port vanishes while it is set up.
    PORT_ERRORS += (termios.error,)

Notify = Callable[[str, str], None]
"""Takes an event's name and a message."""


def _true_name(port: str) -> str:
    """A port may have several, through links or, on Windows, in either case."""
    return os.path.normcase(
        os.path.realpath(port) if os.path.islink(port) else os.path.abspath(port)
    )


class Connection:
    """Opens the port at once. With a `command_port`, it sends the .cfg's `commands` there."""

    def __init__(
        self,
        name: str,
        baud: int | None,
        command_port: str | None,
        commands: list[str],
        notify: Notify,
    ) -> None:
        if command_port and not commands:
            raise InputError("--command-port needs the configuration to send: give --cfg")
        self.name, self.command_port = name, command_port
        self.commands, self.notify = commands, notify
        self.until = math.inf
        """When to end, by the monotonic clock."""
        stated = stated_baud(commands, "configDataPort") or stated_baud(commands, "baudRate")
        self.baud = baud or stated or DATA_BAUD
        try:
            self.port, self.first_bytes = self._open()
        except InputError:
            raise
        except (*PORT_ERRORS, ValueError) as error:  # type: ignore[misc]
            raise InputError(f"cannot open {name}: {error}") from error

    def _open(self) -> tuple[serial.Serial, bytes]:
        port, first_bytes = serial.Serial(self.name, self.baud), b""
        try:
            if self.command_port and _true_name(self.command_port) == _true_name(self.name):
                first_bytes = start_board(port, self.commands)
            elif self.command_port:
                with serial.Serial(self.command_port) as command_line:
                    start_board(command_line, self.commands)
            port.timeout = READ_S
        except BaseException:
            port.close()
            raise
        return port, first_bytes

    def _reopen(self) -> None:
        """Returns once the port is open, or the time is up."""
        complaint = None
        while time.monotonic() < self.until:
            time.sleep(RETRY_S)
            try:
                self.port, self.first_bytes = self._open()
                self.notify("reconnected", f"{self.name} is back")
                return
            except PORT_ERRORS:
                continue
            except InputError as error:
                # A board that is still booting refuses commands too, so this is not the end.
                if str(error) != complaint:
                    self.notify("disconnected", f"{(complaint := str(error))} (trying again)")

    def _until_silent(self) -> Iterator[bytes]:
        heard, recent = time.monotonic(), b""
        while time.monotonic() < min(heard + SILENCE_S, self.until):
            data = self.first_bytes or self.port.read(max(1, self.port.in_waiting))
            self.first_bytes, recent = b"", recent[1 - len(MAGIC) :] + data
            if MAGIC in recent:
                heard = time.monotonic()
            yield data

    def __iter__(self) -> Iterator[bytes | None]:
        """None marks a break in the stream."""
        while time.monotonic() < self.until:
            try:
                with self.port:
                    yield from self._until_silent()
                    while not self.command_port and time.monotonic() < self.until:
                        hint = "is this the data port, at this baud?"
                        self.notify("silent", f"no packets from {self.name}: {hint}")
                        yield None
                        yield from self._until_silent()
                if time.monotonic() >= self.until:
                    return
                # A board that was reset keeps its ports, but has forgotten its configuration.
                self.notify("silent", f"no packets from {self.name}: sending the .cfg again")
            except PORT_ERRORS as error:
                self.notify("disconnected", f"{self.name} was lost ({error}); trying again")
            yield None
            self._reopen()
