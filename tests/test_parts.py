"""A long capture read in parts gives what it gives read whole."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from packets import demo_packet
from scenes import exercise, table_of

from mmpred_models.errors import InputError
from mmpred_radar import read_capture
from mmpred_radar.captures import parts, uart
from mmpred_radar.captures.capture import Hints
from mmpred_radar.commands.watch import Watch

CLOUDS = exercise(np.random.default_rng(0), (0, 2.2), 120, tag=np.arange(5, 30))
TABLE = table_of(CLOUDS).round(4)
TIMED = TABLE.assign(frame=1.7e9 + (TABLE["frame"] + 9 * (TABLE["frame"] > 70)) / 10).rename(
    columns={"frame": "time"}
)
STREAM = b"".join(
    uart.stamp(1.7e9 + number / 10) + demo_packet(number, cloud)[: None if number % 50 else -9]
    for number, cloud in enumerate(CLOUDS)
)


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    for name, size in (("LONGEST_WHOLE", 20_000), ("PART", 16_000), ("OVERLAP", 4000)):
        monkeypatch.setattr(parts, f"{name}_BYTES", size)


def in_parts(path):
    found, whole = list(parts.read_parts(path, Hints())), read_capture(path)
    frames = [frame for part in found for frame in part.frames]
    for ours, theirs in zip(frames, whole.frames, strict=True):
        assert (ours.number, ours.time_s) == (theirs.number, theirs.time_s)
        np.testing.assert_array_equal(ours.points, theirs.points)
    assert found[0].period_s == pytest.approx(whole.period_s, abs=1e-4)
    return found, whole


@pytest.mark.parametrize(
    ("table", "options"),
    [(TABLE, {}), (TABLE, {"sep": ";", "decimal": ","}), (TABLE, {"header": False}), (TIMED, {})],
)
def test_a_table_is_read_in_parts(tmp_path, table, options):
    table.to_csv(tmp_path / "long.csv", index=False, **options)
    assert len(in_parts(tmp_path / "long.csv")[0]) > 4


def test_a_stream_is_read_in_parts_and_its_damage_counted_once(tmp_path):
    (tmp_path / "long.dat").write_bytes(STREAM)
    found, whole = in_parts(tmp_path / "long.dat")
    assert len(found) > 2
    assert sum(part.notes[uart.DAMAGED] for part in found) == whole.notes[uart.DAMAGED]


@given(st.integers(1, 3000))
def test_a_stream_may_be_cut_anywhere(size):
    def read(chunks):
        found = uart.stamped_frames(uart.PacketReader("port"), chunks)
        return [(each.number, each.time_s, len(each.points)) for some in found for each in some]

    stream = STREAM[:6000]
    assert read(stream[at : at + size] for at in range(0, len(stream), size)) == read([stream])


def test_a_sorted_table_is_read_whole(tmp_path):
    TABLE.sort_values("x").to_csv(tmp_path / "sorted.csv", index=False)
    assert len(in_parts(tmp_path / "sorted.csv")[0]) == 1


def test_a_late_mistake_is_named_by_its_own_line(tmp_path):
    (tmp_path / "bad.csv").write_text(TABLE.to_csv(index=False) + "1,2,3,4,5,6,7\n")
    with pytest.raises(InputError, match=f"line {len(TABLE) + 2} has more fields"):
        list(parts.read_parts(tmp_path / "bad.csv", Hints()))


def test_later_rows_that_change_the_units_of_the_first_are_not_passed_over(tmp_path):
    angles = {"azimuth": np.where(TABLE["frame"] < 90, 1.5, 20.0), "elevation": TABLE["z"]}
    table = pd.DataFrame({"frame": TABLE["frame"], "range": TABLE["y"]} | angles)
    table.to_csv(tmp_path / "degrees.csv", index=False)
    with pytest.raises(InputError, match="change how its first are read"):
        list(parts.read_parts(tmp_path / "degrees.csv", Hints()))


def test_a_capture_that_opens_with_nobody_is_judged_once_someone_moves(tmp_path, forecaster):
    high = TABLE.assign(
        z=TABLE["z"] + 1.5, doppler=TABLE["doppler"].where(TABLE["frame"] > 60, 0.01)
    )
    high.to_csv(tmp_path / "late.csv", index=False)
    first, frames = Watch(forecaster).read(tmp_path / "late.csv", Hints(rate_hz=10))
    Watch(forecaster).check(first)
    with pytest.raises(InputError, match="--allow mounting"):
        list(frames)
