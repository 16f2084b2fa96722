import os
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
from helpers import real_data, simulate
from hypothesis import given
from hypothesis import strategies as st

from mmpred_models.clouds.windowing import pad
from mmpred_models.errors import InputError
from mmpred_radar.captures.tables import read_columns
from tasks.data import frames, raw
from tasks.data.joints import KINECT
from tasks.data.recordings import open_dataset
from tasks.data.sliding import WindowSettings, slide

NUMBERS = [7, 8, 9, 12, 13, 1, 2]


@pytest.fixture
def download(tmp_path, monkeypatch):
    """An unpacked MARS download of one subject, outside the (current) workspace."""
    monkeypatch.chdir(tmp_path)
    clouds, poses = simulate(len(NUMBERS), empty_chance=0)
    rows = [
        [n, len(cloud), *point, 0]
        for n, cloud in zip(NUMBERS, clouds, strict=True)
        for point in cloud
    ]
    radar = pd.DataFrame(
        rows, columns=["Frame #", "# Obj", "X", "Y", "Z", "Doppler", "Intensity", "Abs Time"]
    )
    kinect = pd.DataFrame(
        {
            f"{name}_{axis}": poses[:, j, a]
            for a, axis in enumerate("XYZ")
            for j, name in enumerate(KINECT)
        }
    )
    for kind, scale in (("woutlier", 1), ("wooutlier", 2)):
        folder = tmp_path / f"MARS-main/synced_data/{kind}/subject2/timesplit"
        folder.mkdir(parents=True)
        for part in ("train", "validate", "test"):
            radar.to_csv(folder / f"radar_data_{part}.csv", index=False)
            (scale * kinect).to_csv(folder / f"kinect_data_{part}.csv", index=False)
    (tmp_path / "data/raw").mkdir(parents=True)
    shutil.make_archive("MARS-main", "zip", tmp_path, "MARS-main")
    return tmp_path / "MARS-main"


def place(download, way):
    root, archive = download.parent / "data/raw/mars", download.with_suffix(".zip")
    if "root" in way:
        root.symlink_to(archive if "zip" in way else download)
        return
    root.mkdir()
    for source in {"zip": [archive], "folder": [download], "both": [archive, download]}[way]:
        (root / source.name).symlink_to(source)
    (root / "loop").symlink_to(root)


def read_mars(subjects=(2,)):
    reader, files = open_dataset("mars", {"subjects": subjects, "train_on": "train"})
    return list(reader.segments(files)), raw.listing(files)


@pytest.mark.parametrize("way", ["zip", "folder", "both", "root to zip", "root to folder"])
def test_mars_reads_the_same_however_it_is_placed(download, way):
    place(download, way)
    segments, listed = read_mars()
    assert len(listed) == 6
    assert [(each.first_frame, len(each.poses)) for each in segments[:3]] == [
        (7, 3),
        (12, 2),
        (1, 2),
    ]
    assert [each.split for each in segments[::3]] == ["train", "validation", "test"]
    clouds, poses = simulate(len(NUMBERS), empty_chance=0)
    np.testing.assert_allclose(segments[1].poses, poses[3:5])
    np.testing.assert_allclose(segments[1].clouds[1], clouds[4], atol=1e-12)


def test_mars_problems_are_named(download):
    with pytest.raises(InputError, match=r"github.com/SizheAn/MARS.*\nPut it in data/raw/mars/"):
        read_mars()
    place(download, "folder")
    with pytest.raises(InputError, match=r"no synced_data/woutlier/subject3/.*radar_data_train"):
        read_mars([2, 3])
    labels = download / "synced_data/woutlier/subject2/timesplit/kinect_data_test.csv"
    labels.write_text("".join(labels.read_text().splitlines(keepends=True)[:-1]))
    with pytest.raises(InputError, match=r"has 7 frames, but .*kinect_data_test.csv has 6 poses"):
        read_mars()
    shutil.copy("MARS-main.zip", "data/raw/mars")
    with pytest.raises(InputError, match="two different versions"):
        read_mars()


def test_damaged_zips_are_named(download):
    place(download, "zip")
    archive = download.with_suffix(".zip")
    with zipfile.ZipFile(archive) as opened:
        member = opened.getinfo(
            "MARS-main/synced_data/woutlier/subject2/timesplit/radar_data_test.csv"
        )
    content = bytearray(archive.read_bytes())
    content[member.header_offset + 400] ^= 0xFF
    archive.write_bytes(content)
    with pytest.raises(InputError, match=r"radar_data_test\.csv is damaged"):
        read_mars()
    archive.write_bytes(content[:-500])
    with pytest.raises(
        InputError, match=r"MARS-main\.zip is damaged, or its download did not finish"
    ):
        read_mars()


def test_an_edit_is_noticed_even_with_the_same_size_and_time(download, monkeypatch):
    monkeypatch.setattr(raw, "SETTLED_NS", 0)
    place(download, "folder")
    _, files = open_dataset("mars", {"subjects": [2], "train_on": "train"})
    labels = download / "synced_data/woutlier/subject2/timesplit/kinect_data_test.csv"
    stat = labels.stat()
    labels.write_bytes(labels.read_bytes().replace(b"1", b"2"))
    os.utime(labels, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert raw.listing(
        open_dataset("mars", {"subjects": [2], "train_on": "train"})[1]
    ) != raw.listing(files)
    with pytest.raises(InputError, match="changed while it was being read"):
        files["subject2/timesplit/kinect_data_test.csv"].read()


@given(
    st.lists(st.tuples(*[st.integers(-9999, 9999)] * 2), min_size=1, max_size=6),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), ("|", "."), (", ", ".")]),
    st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    st.sampled_from(["", "\ufeff", "Recorded on Monday, in the lab\n\n"]),
    st.sampled_from([str, str.upper, str.lower]),
    st.booleans(),
)
def test_tables_read_the_same_however_they_were_saved(rows, marks, line_end, title, case, trailing):
    separator, decimal = marks
    cells = [[case("Frame #"), "note", case("Doppler")]]
    cells += [[str(a), "ok", str(b / 100).replace(".", decimal)] for a, b in rows]
    text = title + "".join(separator.join(row + [""] * trailing) + line_end for row in cells)
    found = read_columns(text.encode(), "table.csv", ["Doppler", "Frame #"])
    np.testing.assert_allclose(found, [[b / 100, a] for a, b in rows])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"a,b,c\n1,2,3\n\n4,five,6\n", "t.csv, line 4: column b needs a number, but holds 'five'"),
        (b"a,b,c\n1,2,3\n4,5\n", "line 3: column c needs a number, but holds nothing"),
        (b"a,b,c\n1,2,3,5\n", "more fields"),
        (b"a,b,c\n1,5,2,5,3,5\n", "more fields"),
        (b"a,b\n1,2\n", "no column c"),
        (b"a,b,c,c\n1,2,3,4\n", "2 columns called c"),
        (b"1,2,3\n", "no header"),
        ("a,b,c".encode("utf-16"), "not UTF-8"),
    ],
)
def test_bad_tables_are_named(text, message):
    with pytest.raises(InputError, match=message):
        read_columns(text, "t.csv", ["a", "b", "c"])


@given(
    st.lists(st.tuples(st.integers(1, 40), st.sampled_from(["train", "test"])), min_size=1),
    *[st.integers(2, 6)] * 4,
)
def test_windows_match_a_loop_and_stay_inside_segments(stretches, history, future, train, test):
    settings = WindowSettings(
        lead_in=2,
        history=history,
        future=future,
        train_stride=train,
        validation_stride=1,
        test_stride=test,
        balanced=False,
        face_forward=False,
        min_energy_m2=0,
    )
    segments = pd.DataFrame(stretches, columns=["frames", "split"])
    segments["first_row"] = segments["frames"].cumsum() - segments["frames"]
    segments = segments.assign(
        first_frame=100, recording="r", subject=None, action=None, scene=None
    )
    expected = [
        [each.first_row + start, 100 + start, each.split]
        for each in segments.itertuples()
        for start in range(
            0, each.frames - settings.length + 1, train if each.split == "train" else test
        )
    ]
    assert slide(segments, settings)[["row", "frame", "split"]].to_numpy().tolist() == expected


def test_frames_come_back_whole_across_shards(tmp_path, monkeypatch):
    monkeypatch.setattr(frames, "SHARD_POINTS", 100)
    clouds, poses = simulate(30, empty_chance=0.3)
    frames.write_frames(tmp_path / "frames", map(frames.Frame, clouds, poses))
    table = frames.FrameTable(tmp_path / "frames")
    assert len(table.shards) > 3
    np.testing.assert_allclose(table.poses(), poses, atol=1e-6)
    np.testing.assert_array_equal(
        table.windows([20, 3], 9).reshape(18, -1, 5), pad(clouds[20:29] + clouds[3:12])
    )
    assert pd.read_parquet(tmp_path / "frames")["x"].map(len).tolist() == list(map(len, clouds))


def test_a_minute_of_mars_is_shared_among_the_movements(tmp_path, monkeypatch):
    (tmp_path / "data/raw").mkdir(parents=True)
    (tmp_path / "data/raw/mars").symlink_to(real_data("MARS-main.zip"))
    monkeypatch.chdir(tmp_path)
    reader, files = open_dataset("mars", {"subjects": [2], "train_on": "validate", "seconds": 60})
    labelled = [each for each in reader.segments(files) if each.split != "test"]
    frames = [each.first_frame + n for each in labelled for n in range(len(each.poses))]
    assert len(frames) == 600
    for split in ("train", "validation"):
        long_enough = [each for each in labelled if each.split == split and len(each.poses) >= 19]
        assert len({each.action for each in long_enough}) == 5
