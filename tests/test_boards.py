"""Starting a board, and keeping its stream going."""

import termios
from itertools import count, islice
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import serial
from mock_board import MockBoard
from packets import demo_packet

from mmpred_models.errors import InputError
from mmpred_radar.boards import connection, starting
from mmpred_radar.boards.sources import board
from mmpred_radar.captures import devices
from mmpred_radar.captures.capture import Hints

COMMANDS = ["sensorStop", "frameCfg 0 2 16 0 100 1 0", "sensorStart"]
FAST_COMMANDS = [*COMMANDS[:2], "baudRate 1250000", "sensorStart 0 0 0 0"]
CLOUD = np.array([[0.5, 2.0, 0.25, 1.0, 20.0]])


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(starting, "ANSWER_S", 1.0)
    monkeypatch.setattr(connection, "SILENCE_S", 1.0)
    monkeypatch.setattr(connection, "RETRY_S", 0.05)


def packets():
    return (demo_packet(number, CLOUD) for number in count())


def frames_of(mock, commands, events=None):
    cfg = mock.command_port.with_name("radar.cfg")
    cfg.write_text("% A comment\n\n" + "\r\n".join(commands))
    events = [] if events is None else events
    ports = str(mock.data_port), None, str(mock.command_port)
    source = board(*ports, Hints(cfg=cfg), lambda event, _: events.append(event))
    return filter(None, source.frames)


@pytest.mark.parametrize(("one_port", "commands"), [(False, COMMANDS), (True, FAST_COMMANDS)])
def test_a_board_is_started_and_read_from_its_first_frame(tmp_path, one_port, commands):
    with MockBoard(tmp_path, packets(), one_port) as mock:
        frames = list(islice(frames_of(mock, commands), 3))
    assert mock.heard == commands
    assert [frame.number for frame in frames] == [0, 1, 2]
    np.testing.assert_allclose(frames[2].points, CLOUD)


def test_the_fast_rate_gets_a_character_a_millisecond(tmp_path, monkeypatch):
    steps, write = [], serial.Serial.write
    monkeypatch.setattr(starting.time, "sleep", steps.append)
    monkeypatch.setattr(serial.Serial, "write", lambda *call: steps.append(call[1]) or write(*call))
    with MockBoard(tmp_path, packets(), one_port=True) as mock:
        frames_of(mock, FAST_COMMANDS)
    typed = steps[steps.index(b"baudRate 1250000\n") + 1 :]
    assert typed[1::2] == [bytes([each]) for each in b"sensorStart 0 0 0 0\n"]
    assert set(typed[::2]) == {0.001}


def test_a_board_left_at_its_fast_rate_is_started_again(tmp_path):
    with MockBoard(tmp_path, packets(), one_port=True) as mock:
        mock.baud, mock.running = 1_250_000, True
        assert next(frames_of(mock, FAST_COMMANDS))
    assert mock.heard == FAST_COMMANDS


@pytest.mark.parametrize(
    ("name", "answer", "message"),
    [
        ("frameCfg", b"Error -1\n\rmmwDemo:/>", "refused 'frameCfg .*': Error -1"),
        ("frameCfg", b"'frameCfg' is not recognized as a CLI command\n\r", "not recognized"),
        ("frameCfg", b"Exception: ./mss/mss_main.c, line 2470.\n\r", "Exception: .* line 2470"),
        ("frameCfg", b"mmwDemo:/>", "did not answer Done to 'frameCfg .* It said: mmwDemo"),
        ("frameCfg", b"", "did not answer Done to 'frameCfg .* It said: nothing"),
        ("baudRate", b"'baudRate' is not recognized as a CLI command\n\r", "refused 'baudRate"),
    ],
)
def test_anything_but_done_stops_the_start(tmp_path, name, answer, message):
    mock = MockBoard(tmp_path, packets(), answers={name: answer})
    with mock, pytest.raises(InputError, match=message):
        frames_of(mock, FAST_COMMANDS)
    assert mock.heard[-1].startswith(name)


@pytest.mark.parametrize(("one_port", "commands"), [(False, COMMANDS), (True, FAST_COMMANDS)])
def test_a_reset_board_gets_its_configuration_again(tmp_path, one_port, commands):
    events = []
    with MockBoard(tmp_path, packets(), one_port) as mock:
        frames = frames_of(mock, commands, events)
        next(frames)
        mock.reset()
        next(frame for frame in frames if events)
    assert (events, mock.heard) == (["silent", "reconnected"], 2 * commands)


def test_an_unplugged_board_is_waited_for_through_errors_of_its_terminal(tmp_path, monkeypatch):
    events, faults, flush = [], [termios.error(5, "Input/output error")], termios.tcflush

    def failing_once(*arguments):
        if faults:
            raise faults.pop()
        flush(*arguments)

    with MockBoard(tmp_path, packets()) as mock:
        frames = frames_of(mock, COMMANDS, events)
        next(frames)
        mock.unplug()
        monkeypatch.setattr(termios, "tcflush", failing_once)
        mock.plug_in()
        next(frame for frame in frames if events)
    assert (events, mock.heard, faults) == (["disconnected", "reconnected"], 2 * COMMANDS, [])


@pytest.mark.parametrize(
    ("name", "port"), [("COM3", True), ("com12", True), (r"\\.\COM12", True), ("COM3.dat", False)]
)
def test_on_windows_a_port_is_known_by_its_name(monkeypatch, name, port):
    monkeypatch.setattr(devices, "sys", SimpleNamespace(platform="win32"))
    assert devices.is_port(Path(name)) == port
