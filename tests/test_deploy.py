"""`mmpred predict` and `export`."""

import tracemalloc

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from helpers import radar_windows, real_data
from PIL import Image
from scenes import exercise, table_of, together, walk
from scipy.spatial.transform import Rotation

from mmpred_models.clouds.windowing import pad
from mmpred_models.errors import InputError
from mmpred_radar import Radar, Room, Zone
from mmpred_radar.captures.capture import Hints
from mmpred_radar.commands.onnx_export import export_onnx
from mmpred_radar.commands.prediction import UNTHINNED, Thinning, predict
from mmpred_radar.commands.watch import Watch

CLOUDS = exercise(np.random.default_rng(0), (0, 2.2), 20, tag=np.arange(5, 30))
POINTS = table_of(CLOUDS, range(50, 70))


@pytest.fixture
def forecasts(forecaster, tmp_path):
    def forecasts(points, allow=(), animate=None, zones=(), thinning=UNTHINNED, **hints):
        points.to_csv(tmp_path / "capture.csv", index=False)
        hints = Hints(**{"rate_hz": 10} | hints)
        watch = Watch(forecaster, list(zones), allow)
        predict(watch, tmp_path / "capture.csv", hints, tmp_path / "out.parquet", animate, thinning)
        return pd.read_parquet(tmp_path / "out.parquet")

    return forecasts


def test_predict_writes_what_the_forecaster_gives(forecasts, forecaster, tmp_path):
    table = forecasts(POINTS, animate=tmp_path / "out.gif")
    assert table["frame"].unique().tolist() == list(range(58, 70))
    expected = forecaster.predict(pad(CLOUDS[3:12])[None])
    row = table.query(
        "frame == 61 and sample == 2 and ahead_s == 0.3 and joint == 'left_wrist'"
    ).iloc[0]
    np.testing.assert_allclose(
        row[["x", "y", "z"]].tolist(), expected.futures[0, 2, 2, 13], atol=1e-4
    )
    assert row.radius == pytest.approx(expected.radius[0, 2, 13], abs=1e-4)
    assert (row.time_s, row.weight) == pytest.approx((1.1, expected.weights[0, 2]), abs=1e-5)
    with Image.open(tmp_path / "out.gif") as animation:
        assert animation.n_frames == 12


def test_predict_writes_what_a_room_gives_for_each_person(forecasts, forecaster, capsys):
    clouds = together(CLOUDS, walk(np.random.default_rng(1), (2, 6), (2, 4), 20))
    zones = [Zone("door", (1, 3), (2, 3.5))]
    table = forecasts(table_of(clouds), zones=zones)
    room = Room(forecaster, Radar(0.1), zones=zones)
    people = [room.push(cloud) for cloud in clouds][-1]
    assert table.groupby("person")["frame"].nunique().to_dict() == {1: 12, 2: 12}
    for person in people:
        rows, forecast = table.query(f"frame == 19 and person == {person.id}"), person.forecast
        pelvis = rows.query("joint == 'head'")[["pelvis_x", "pelvis_y", "pelvis_z"]]
        np.testing.assert_allclose(pelvis, forecast.path.reshape(-1, 3), atol=1e-3)
        np.testing.assert_allclose(rows["door_probability"], person.zones["door"][0], atol=1e-3)
        assert set(zip(rows.state, rows.familiar, rows.steps_inferred, strict=True)) == {
            ("moving", forecast.familiar[0], person.steps_inferred)
        }
    assert table["door_probability"].max() > 0.5
    out, err = capsys.readouterr()
    assert "Wrote 24 forecasts of 2 people" in out
    assert "24 of 24 forecasts are unfamiliar" in err


def test_a_thinned_table_is_some_of_the_whole_ones_rows(forecasts):
    whole = forecasts(POINTS).query("frame in (58, 63, 68) and sample < 2").reset_index(drop=True)
    thinned = forecasts(POINTS, thinning=Thinning(every_s=0.5, likeliest=2))
    pd.testing.assert_frame_equal(thinned, whole, atol=1e-4)


def test_two_real_people_each_get_every_forecast(forecasts):
    table = forecasts(pd.read_csv(real_data("../cases/forecast/two-people/two.csv")))
    assert table.groupby("person")["frame"].nunique().tolist() == [6, 6]


def test_another_mounting_rate_and_intensity_scale_are_corrected(forecasts):
    other = POINTS.rename(columns={"intensity": "snr_db"})
    other["snr_db"] = 20 * np.log10(other["snr_db"]) + 13
    lowered = other[["x", "y", "z"]].to_numpy() - (0, 0, 1.2)
    other[["x", "y", "z"]] = Rotation.from_euler("x", 10, degrees=True).apply(lowered)
    other["frame"] = 2 * other["frame"] + (other.groupby("frame").cumcount() >= 1)
    with pytest.raises(InputError, match=r"m lower than .* --height"):
        forecasts(other, rate_hz=20)
    found = forecasts(other, rate_hz=20, height_m=2.2, tilt_deg=10)[["x", "y", "z"]]
    np.testing.assert_allclose(found, forecasts(POINTS)[["x", "y", "z"]], atol=1e-3)


@pytest.mark.parametrize(
    ("name", "points", "hints"),
    [
        ("flat", POINTS.assign(z=0), {}),
        (
            "axes",
            POINTS.assign(x=POINTS["x"] + 1, y=POINTS["y"].where(POINTS.index % 20 > 0, -1)),
            {},
        ),
        ("no-doppler", POINTS.drop(columns="doppler"), {}),
        ("slow", POINTS, {"rate_hz": 5}),
        ("mounting", POINTS.assign(z=POINTS["z"] + 1), {}),
    ],
)
def test_unreadable_input_is_refused_unless_allowed_by_name(
    forecasts, tmp_path, name, points, hints
):
    with pytest.raises(InputError, match=f"capture.csv.*--allow {name}"):
        forecasts(points, **hints)
    assert not (tmp_path / "out.parquet").exists()
    assert len(forecasts(points, allow=[name], **hints))


def test_a_model_of_many_radars_takes_any_mounting(forecasts, forecaster, monkeypatch, capsys):
    monkeypatch.setattr(forecaster, "spec", forecaster.spec.with_sensor(any_radar=True))
    assert len(forecasts(POINTS.assign(z=POINTS["z"] + 1)))
    assert "mounted" not in capsys.readouterr().err


def test_an_empty_room_gives_no_forecast_and_an_unknown_rate_is_asked_for(
    forecasts, tmp_path, capsys
):
    assert forecasts(POINTS.assign(doppler=0), animate=tmp_path / "out.html").empty
    assert "Animated the points alone, as nobody was in view: 12 moments" in capsys.readouterr().out
    with pytest.raises(InputError, match="--rate"):
        forecasts(POINTS, rate_hz=None)


def test_a_huge_frame_costs_only_its_own_windows_and_a_larger_one_is_refused(forecasts):
    crowd = POINTS.query("frame == 60").sample(99_000, replace=True, random_state=0)
    tracemalloc.start()
    table = forecasts(pd.concat([POINTS, crowd]).sort_values("frame", kind="stable"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table["frame"].nunique() == 12
    assert peak < 100e6
    with pytest.raises(InputError, match=r"frame 60 has 198,\d+ points; the limit is 100,000"):
        forecasts(pd.concat([POINTS, crowd, crowd]).sort_values("frame", kind="stable"))


@pytest.mark.parametrize(("places", "outputs"), [(False, 5), (True, 9)])
def test_onnx_matches_pytorch(saved, forecaster, tmp_path, places, outputs):
    export_onnx(saved, tmp_path / "model.onnx", 10, 128, places)
    onnxruntime.disable_telemetry_events()
    session = onnxruntime.InferenceSession((tmp_path / "model.onnx").read_bytes())
    windows = radar_windows(4)
    windows = np.pad(windows, ((0, 0), (0, 0), (0, 128 - windows.shape[2]), (0, 0)))
    windows[1, 2, 0], windows[2, :, :, 0] = np.nan, windows[2, :, :, 0] * 3
    windows[3, :, 64:] = (
        windows[0, :, :64] + windows[0, :, :64].any(-1)[..., None] * np.eye(5)[0] * 2
    )
    for radar in windows[:, None]:
        found = session.run(None, {"radar": radar, "noise": forecaster.noise(10, 5)})
        fields = list(vars(forecaster.predict(radar, seed=5)).values())
        for result, expected in zip(found, fields[:outputs], strict=True):
            np.testing.assert_allclose(result, expected, atol=1e-4)
