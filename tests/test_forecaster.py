import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from helpers import radar_windows, random_model, tiny_params

from mmpred_models import Forecaster
from mmpred_models.errors import InputError
from mmpred_models.layers.packing import pack_linears


@pytest.mark.parametrize("samples", [1, 10, 23])
def test_shapes_and_weights(forecaster, samples):
    forecast = forecaster.predict(radar_windows(3), samples=samples)
    assert forecast.futures.shape == (3, samples, 10, 17, 3)
    assert forecast.history.shape == (3, 5, 17, 3)
    assert not forecast.futures[..., 0, :].any()
    np.testing.assert_allclose(forecast.weights.sum(1), 1, rtol=1e-5)
    assert (np.diff(forecast.weights) <= 0).all()
    assert len(np.unique(forecast.futures[0].reshape(samples, -1), axis=0)) == samples


def test_independent_samples_weigh_the_same():
    forecaster = Forecaster(random_model(tiny_params(**{"forecasters.gst.sampler": None})))
    assert forecaster.predict(radar_windows(1), samples=4).weights.tolist() == [[0.25] * 4]


def test_a_forecast_depends_only_on_its_window_and_seed(forecaster):
    """The seed reaches only the futures beyond the ten that the default chooses as a set."""
    radar = radar_windows(40)
    together = forecaster.predict(radar, 12, seed=3).futures
    repadded = np.pad(radar[37:38], ((0, 0), (0, 0), (5, 50), (0, 0))).astype(np.float64)
    np.testing.assert_allclose(
        forecaster.predict(repadded, 12, seed=3).futures[0], together[37], atol=1e-4
    )
    assert not np.allclose(forecaster.predict(radar, 12, seed=4).futures, together, atol=1e-4)


def test_awkward_input_gives_finite_results_and_is_left_alone(forecaster):
    radar = radar_windows(2)
    radar[0], radar[1, 3, 0] = 0, np.nan
    before = radar.copy()
    assert np.isfinite(forecaster.predict(radar).futures).all()
    np.testing.assert_array_equal(radar, before)
    assert forecaster.predict(radar[:0]).futures.shape[0] == 0
    assert np.isfinite(forecaster.predict(radar[:, :, :0]).futures).all()


@pytest.mark.parametrize("shape", [(9, 64, 5), (1, 5, 64, 5), (1, 9, 64, 4)])
def test_wrong_shapes_are_named(forecaster, shape):
    with pytest.raises(InputError, match=r"takes \(windows, 9, points, 5\)"):
        forecaster.predict(np.zeros(shape))


def test_a_saved_model_predicts_the_same(forecaster, saved):
    radar = radar_windows(2)
    state = torch.get_rng_state()
    loaded = Forecaster.load(saved)
    futures = loaded.predict(radar).futures
    np.testing.assert_allclose(futures, forecaster.predict(radar).futures, atol=1e-4)
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 99}, "format 99.*Upgrade"),
        ({"format": None}, "not an exported model"),
        ({"pose": 3}, "model.json is damaged"),
        ({"refine": None}, "does not fit"),
        ({"forecaster": {"name": "..core.storage"}}, "not one of the forecasters"),
    ],
)
def test_bad_descriptions_are_named(saved, change, message):
    description = json.loads((saved / "model.json").read_text())
    (saved / "model.json").write_text(json.dumps(description | change))
    with pytest.raises(InputError, match=message):
        Forecaster.load(saved)


def test_damaged_or_missing_files_are_named(saved):
    weights = saved / "weights.safetensors"
    weights.write_bytes(weights.read_bytes()[:-9000] + bytes(9000))
    with pytest.raises(InputError, match="do not match its checksum"):
        Forecaster.load(saved)
    weights.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(InputError, match=r"weights\.safetensors is missing or damaged"):
        Forecaster.load(saved)
    with pytest.raises(InputError, match="not a model folder"):
        Forecaster.load(saved / "nowhere")


def test_predicting_imports_none_of_the_pipeline(saved):
    script = (
        "import sys, numpy; from mmpred_models import Forecaster;"
        f"Forecaster.load({str(saved)!r}).predict(numpy.ones((1, 9, 3, 5)));"
        "print({'dvc', 'prefect', 'mlflow', 'pandas', 'pydantic', 'tasks'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_layers_stay_plain_where_pytorch_lacks_its_private_packing_calls(monkeypatch):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512")
    monkeypatch.setattr(torch.ops, "mkldnn", object())
    network = torch.nn.Sequential(torch.nn.Linear(512, 512))
    pack_linears(network, torch.device("cpu"))
    assert network(torch.ones(64, 512)).shape == (64, 512)
