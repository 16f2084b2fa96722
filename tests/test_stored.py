"""What format 1 stored must open, whole, in every later release."""

import numpy as np
import pandas as pd
import torch
from helpers import ROOT

from mmpred_models import Forecaster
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
