"""Forecasting through traced graphs, and the name `general`."""

import gzip
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from helpers import make_spec, radar_windows, random_model, randomised, tiny_params
from hypothesis import given
from hypothesis import strategies as st
from scenes import table_of, walk

from mmpred_models import Forecaster
from mmpred_models.eager import Eager
from mmpred_models.errors import InputError
from mmpred_models.graphs import making, stored
from mmpred_models.graphs.graph import Untraceable
from mmpred_models.graphs.making import save_graphs
from mmpred_models.graphs.sessions import Session
from mmpred_models.graphs.stored import GRAPHS, StoredGraphs
from mmpred_models.graphs.tracing import trace
from mmpred_models.model import Model
from mmpred_models.saving import folder as folders
from mmpred_models.saving.folder import SavedModel, find_model
from mmpred_models.saving.storage import read_tensors, write_tensors
from tasks.settings.variant import describe

RADAR = radar_windows(19)


@pytest.fixture(scope="module")
def with_graphs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("graphs")
    random_model(tiny_params()).save(folder)
    assert "Saved the model's graphs" in save_graphs(folder)
    return folder


@pytest.fixture
def copy(with_graphs, tmp_path):
    return shutil.copytree(with_graphs, tmp_path / "copy")


def assert_agrees(folder, monkeypatch, inputs=RADAR[:1], **options):
    expected = Forecaster.load(folder, graphs=False).predict(inputs, **options)
    with monkeypatch.context() as patch:
        patch.delattr(Eager, "run")
        found = Forecaster.load(folder).predict(inputs, **options)
    for name, field in vars(found).items():
        np.testing.assert_allclose(field, getattr(expected, name), atol=1e-4, err_msg=name)


@pytest.mark.parametrize(
    ("windows", "options"), [(2, {}), (19, {"crowds": False}), (1, {"samples": 3, "seed": 4})]
)
def test_graphs_agree_with_pytorch(with_graphs, monkeypatch, windows, options):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    radar = np.concatenate([RADAR, np.roll(RADAR, 1, 0) + np.eye(5)[0] * 2], 2)[:windows]
    radar[0, 2, 0], radar[0, 3, 1, 2], radar[1:2] = np.nan, 1e300, 0
    assert_agrees(with_graphs, monkeypatch, radar, **options)


@pytest.mark.parametrize("graphs", [True, False])
def test_frames_may_be_cropped_once_for_all_their_windows(with_graphs, graphs):
    forecaster = Forecaster.load(with_graphs, graphs=graphs)
    frames = np.concatenate([RADAR[0], RADAR[1, :2]])
    windows = np.arange(3)[:, None] + np.arange(9)
    found = forecaster.predict_cropped(forecaster.crop(frames)[windows], 10, 0)
    expected = forecaster.predict(frames[windows], crowds=False)
    np.testing.assert_array_equal(found.futures, expected.futures)


def test_a_model_of_many_radars_is_traced_too(tmp_path, monkeypatch):
    spec = make_spec().with_sensor(any_radar=True)
    randomised(Model(describe(tiny_params(), spec) | {"places": {}})).save(tmp_path)
    assert_agrees(tmp_path, monkeypatch)


def test_a_model_of_poses_with_noise_and_a_turn_is_traced_when_first_used(tmp_path, monkeypatch):
    model = random_model(tiny_params(history="truth", **{"forecasters.gst.sampler": None}))
    model.description["spec"]["face_forward"] = True
    model.save(tmp_path)
    poses = np.random.default_rng(0).normal(model.spec.source.mean_pose, 0.2, (3, 5, 17, 3))
    assert_agrees(tmp_path, monkeypatch, poses, seed=2)


def test_saved_graphs_need_no_pytorch_and_hold_no_weights(with_graphs):
    script = (
        "import sys, numpy; from mmpred_models import Forecaster;"
        f"Forecaster.load({str(with_graphs)!r}).predict(numpy.ones((9, 9, 300, 5)));"
        "print({'torch', 'onnx'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
    assert (with_graphs / GRAPHS).stat().st_size < 200_000


@pytest.mark.parametrize("command", ["predict", "live --speed 100"])
def test_the_commands_need_no_pytorch_either(with_graphs, tmp_path, command):
    clouds = walk(np.random.default_rng(1), (0, 4), (1, 2), 20)
    table_of(clouds).to_csv(tmp_path / "walk.csv", index=False)
    arguments = [*command.split(), with_graphs, "walk.csv", "--rate", "10"]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "flows", *arguments],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=True,
    )
    assert "forecast" in done.stdout
    assert " onnxruntime\n" in done.stderr
    assert " torch\n" not in done.stderr


def test_saving_graphs_writes_through_no_link(copy, tmp_path):
    (cached := tmp_path / "cached").write_bytes(b"older graphs")
    (copy / GRAPHS).unlink()
    (copy / GRAPHS).hardlink_to(cached)
    StoredGraphs((1,), {}).write(SavedModel.read(copy))
    assert cached.read_bytes() == b"older graphs"


def test_a_loaded_model_outlives_its_folder(copy):
    forecaster = Forecaster.load(copy)
    shutil.rmtree(copy)
    assert [forecaster.predict(RADAR[:1], n).weights.size for n in (2, 10, 11)] == [2, 10, 11]


@pytest.mark.parametrize("changed", ["weights", "description", "code", "graph", "file"])
def test_stale_or_damaged_graphs_are_not_used(copy, monkeypatch, changed):
    assert StoredGraphs.read(SavedModel.read(copy))
    if changed == "weights":
        weights = read_tensors(copy / "weights.safetensors")
        write_tensors(
            copy / "weights.safetensors", weights | {"finish.sharpness": torch.tensor(3.0)}
        )
    elif changed == "description":
        description = json.loads((copy / "model.json").read_text())
        description["spec"]["sway_m"] = 0.3
        (copy / "model.json").write_text(json.dumps(description))
    elif changed == "code":
        monkeypatch.setattr(stored, "_code_digest", lambda: b"another")
    elif changed == "graph":
        edited = gzip.decompress((copy / GRAPHS).read_bytes()).replace(b'"Sin"', b'"Cos"')
        (copy / GRAPHS).write_bytes(gzip.compress(edited))
    else:
        (copy / GRAPHS).write_bytes((copy / GRAPHS).read_bytes()[:-500])
    assert StoredGraphs.read(SavedModel.read(copy)) is None
    assert_agrees(copy, monkeypatch)


@pytest.mark.parametrize(
    "node",
    [["EPContext", [], ["x"], {}], ["Abs", ["input 0"], ["x"], {"location": "other.bin"}]],
)
def test_a_graph_that_could_name_a_file_is_traced_afresh(copy, monkeypatch, node):
    found = StoredGraphs.read(saved := SavedModel.read(copy))
    for graph in found.graphs.values():
        graph["nodes"], graph["outputs"] = [node], [["x", "float32"]]
    found.write(saved)
    assert_agrees(copy, monkeypatch)


def test_a_graph_that_disagrees_is_left_to_pytorch(saved, forecaster, monkeypatch):
    monkeypatch.setattr(making, "trace", lambda f, *x: trace(lambda *y: f(y[0] * 2, *y[1:]), *x))
    assert "differs from PyTorch" in save_graphs(saved)
    found = Forecaster.load(saved).predict(RADAR[:1])
    np.testing.assert_array_equal(found.futures, forecaster.predict(RADAR[:1]).futures)


def _changes_a_view(x):
    y = x + 1
    y[0].mul_(2)
    return y


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x if x.sum() > 0 else -x,
        lambda x: x + torch.randn(3),
        _changes_a_view,
        torch.lgamma,
    ],
)
def test_what_a_graph_cannot_do_is_refused(function):
    with pytest.raises(Untraceable):
        trace(lambda x: [function(x)], [torch.ones(2, 3)], {})


STEPS = [
    lambda x: x.flatten().view(-1, x.shape[0], 1),
    lambda x: x.transpose(0, -1),
    lambda x: x[None].permute(*range(1, x.ndim + 1), 0),
    lambda x: x - x.mean(-1, keepdim=True),
    lambda x: x * x.amax(0),
    lambda x: x[..., None] + x[..., None, :],
    lambda x: x.sum((0, -1))[None, None],
    lambda x: torch.cat([x, x[:1].softmax(-1)]),
    lambda x: torch.where(x > 0.2, x, torch.arange(x.shape[-1])),
    lambda x: x[..., ::2].cumsum(0),
    lambda x: x @ x.mT / 9,
    lambda x: x.take_along_dim(x.flatten(1)[:, 0].topk(1).indices.view([1] * x.ndim), 0),
    lambda x: torch.nn.functional.pad(x, (1, 0)).clamp(max=0.9),
    lambda x: x[:, [0, -1]] / 3,
]


@given(st.lists(st.integers(1, 3), min_size=2, max_size=4), st.lists(st.sampled_from(STEPS)))
def test_any_chain_of_operators_is_traced_rightly(shape, steps):
    def function(x):
        for step in steps[:5]:
            x = step(x)
        return [x * 2]

    x = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    [found] = Session(trace(function, [torch.zeros(shape)], {}), {})(x.numpy())
    np.testing.assert_allclose(found, function(x)[0], 1e-4, 1e-4, strict=True)


def test_general_is_the_shipped_model_unless_a_folder_has_that_name(copy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(folders, "SHIPPED", tmp_path / "absent")
    with pytest.raises(InputError, match="lacks the model `general`"):
        Forecaster.load("general")
    monkeypatch.setattr(folders, "SHIPPED", copy)
    assert Forecaster.load("general").takes_radar
    (tmp_path / "general").mkdir()
    assert find_model("general").resolve() == tmp_path / "general"


def test_the_shipped_models_graphs_are_current():
    if not folders.SHIPPED.exists():
        pytest.skip("this checkout has no shipped model")
    assert StoredGraphs.read(SavedModel.read(folders.SHIPPED)), "run `mmpred trace general`"
