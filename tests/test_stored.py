"""What format 1 stored must open, whole, in every later release."""

import json

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import ROOT, Project, radar_windows, random_model, tiny_params

from mmpred_models import Forecaster
from mmpred_models.model import Model
from mmpred_models.saving.storage import read_tensors
from tasks.training.windows import Windows

STORED = ROOT / "tests/format1"


def test_a_format_1_model_forecasts_as_it_did():
    then = np.load(STORED / "forecast.npz")
    now = Forecaster.load(STORED / "model").predict(then["radar"], samples=3)
    for field in ("futures", "history", "weights", "radius", "seen"):
        np.testing.assert_allclose(getattr(now, field), then[field], atol=1e-4, rtol=1e-3)


def test_format_1_shards_open_for_training_and_with_pandas():
    windows = Windows(torch.device("cpu"), STORED / "windows")
    numbers, frames = windows.split("train"), pd.read_parquet(STORED / "windows/shards")
    assert (len(numbers), len(frames)) == (18, 354)
    np.testing.assert_array_equal(windows.clouds(numbers, 8)[1, 2, :, 0], frames["x"][3])
    np.testing.assert_array_equal(windows.future(numbers)[1, 0].flatten(), frames["pose"][10])


def test_a_format_1_model_is_saved_again_as_format_2_without_loss(tmp_path):
    Model.load(STORED / "model").save(tmp_path)
    assert json.loads((tmp_path / "model.json").read_text())["format"] == 2
    then = np.load(STORED / "forecast.npz")
    now = Forecaster.load(tmp_path).predict(then["radar"], samples=3)
    np.testing.assert_allclose(now.radius, then["radius"], atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize(
    ("name", "absent"),
    [("gst", "lookahead"), ("dlow", "posterior"), ("belfusion", "adversary")],
)
def test_a_saved_model_holds_nothing_that_only_training_uses(tmp_path, name, absent):
    model, radar = random_model(tiny_params(forecaster=name)), radar_windows(1)
    assert any(absent in each for each in model.state_dict())
    model.save(tmp_path)
    stored = [
        *read_tensors(tmp_path / "weights.safetensors"),
        (tmp_path / "model.json").read_text(),
    ]
    assert not [
        each for each in stored for word in (absent, "dropout", "kl_weight") if word in each
    ]
    whole = Forecaster(random_model(tiny_params(forecaster=name))).predict(radar)
    loaded = Forecaster.load(tmp_path, graphs=False).predict(radar)
    np.testing.assert_array_equal(loaded.futures, whole.futures)


def test_a_setting_that_a_saved_model_lacks_takes_its_default(saved, forecaster):
    description, radar = json.loads((saved / "model.json").read_text()), radar_windows(1)
    del description["pose"]["encoder"]["few_points"], description["forecaster"]["fusion"]
    del description["spec"]["sensor"]["finding"], description["finish"]["least_spread_m"]
    (saved / "model.json").write_text(json.dumps(description))
    now = Forecaster.load(saved).predict(radar)
    np.testing.assert_allclose(now.radius, forecaster.predict(radar).radius, atol=1e-5)


def test_a_format_1_model_is_fine_tuned_from_its_folder_alone(tmp_path):
    project = Project(tmp_path / "project").create()
    project.set(init_from=str(STORED / "model"), **{"training.lr": 1e-9})
    project.stages(*project.graph()[:-3])
    before, after = (Model.load(each) for each in (STORED / "model", project.path / "data/model"))
    for part in ("forecaster", "sampler"):
        assert after.description[part] == before.description[part]
        weights = (model.parts()[part].parameters() for model in (after, before))
        torch.testing.assert_close(*map(list, weights))
