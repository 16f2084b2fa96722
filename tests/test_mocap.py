"""Motion capture, and the other ways to forecast from poses."""

import os
import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import TINY, Project, real_data, settings_of, simulate
from hypothesis import given
from hypothesis import strategies as st

from mmpred_models import Forecaster
from mmpred_models.body.skeleton import HUMAN36M
from mmpred_models.errors import InputError
from mmpred_models.metrics import Multimodal
from mmpred_models.saving.storage import read_tensors
from tasks.data.frames import FrameTable
from tasks.data.mocap import read_takes
from tasks.data.raw import scan
from tasks.datasets import h36m, humaneva
from tasks.settings.variant import standing_alone
from tasks.training.windows import Windows


def listed(path, tmp_path):
    return scan(path.parent, lambda name: name.endswith(path.name) and "it", tmp_path)["it"]


def mocap_project(tmp_path, dataset, **overrides):
    project = Project(tmp_path / "project").create()
    project.write_params(standing_alone(settings_of(dataset, [TINY], overrides).values))
    (project.path / "data/raw" / dataset).mkdir()
    return project


def test_human36m_trains_without_radar_and_forecasts_from_poses(tmp_path):
    small = {"datasets.h36m.validation_frames": 130, "datasets.h36m.windows.train_stride": 20}
    project, takes = mocap_project(tmp_path, "h36m", samples=5, **small), {}
    for number in (1, 5, 6, 7, 8, 9, 11):
        stored = np.full((276, 32, 3), np.nan, np.float32)
        stored[:, h36m.Reader.kept_joints] = simulate(276, seed=number)[1]
        takes[f"S{number}"] = {"Squat 1": stored}
    np.savez_compressed(project.path / "data/raw/h36m/data_3d_h36m.npz", positions_3d=takes)
    project.stages(*project.graph()[:-1])

    # Starts lie strictly below 276 - 125, at every 25th frame.
    assert project.json("metrics.json")["test"]["windows"] == 2 * len(range(0, 151, 25))
    assert "Not used" in project.text("logs/train_pose.log")
    assert "given past" in project.text("report.html")
    forecaster = Forecaster.load(project.path / "data/model")
    poses = simulate(25)[1][None]
    quarter_turn = np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]])
    np.testing.assert_allclose(
        forecaster.predict(poses @ quarter_turn + 5).futures,
        forecaster.predict(poses).futures @ quarter_turn,
        atol=1e-4,
    )
    for wrong, message in (
        (np.zeros((1, 9, 64, 5)), r"takes poses \(windows, 25, 17, 3\)"),
        (1000 * poses, "not in metres"),
        (np.nan * poses, "not finite"),
    ):
        with pytest.raises(InputError, match=message):
            forecaster.predict(wrong)
    with pytest.raises(InputError, match="takes poses, not radar"):
        forecaster.stream()


def test_humaneva_has_its_published_windows_and_reference_scores(tmp_path):
    quick = {"forecasters.*.training.max_windows": 8, "samplers.*.training.max_windows": 8}
    quick |= {"samples": 1, "evaluation.splits": ["test"]}
    project, name = mocap_project(tmp_path, "humaneva", **quick), humaneva.Reader.filename
    (project.path / "data/raw/humaneva" / name).symlink_to(real_data(name))
    project.stages(*project.graph()[:-2])
    assert project.json("data/windows/summary.json")["train windows"] == 2595
    test = project.json("metrics.json")["test"]
    found = [test[name] for name in ("windows", "repeat_ade", "repeat_fde")]
    assert found == pytest.approx([188, 0.5652, 0.7493], abs=5e-5)

    windows = pd.read_parquet(project.path / "data/windows/windows.parquet").query(
        "split == 'test'"
    )
    poses = torch.from_numpy(FrameTable(project.path / "data/windows/shards").poses())
    motion = poses[torch.tensor(windows["row"].to_numpy())[:, None] + torch.arange(14, 75)]
    held = motion[:, None, :1].expand(-1, 1, 60, -1, -1)
    scores = Multimodal(motion[:, 0], motion[:, 1:])(held, motion[:, 0])
    assert [each.mean().item() for each in scores] == pytest.approx([0.6208, 0.7543], abs=5e-5)


def test_a_model_that_trains_on_its_validation_frames_is_calibrated_by_a_twin(tmp_path):
    small = {"validation_frames": 130, "hold_out": False, "windows.train_stride": 5}
    small = {f"datasets.h36m.{key}": value for key, value in small.items()}
    project = mocap_project(tmp_path, "h36m", forecaster="mlp", samples=5, **small)
    stored = np.full((276, 32, 3), np.nan, np.float32)
    stored[:, h36m.Reader.kept_joints] = simulate(276)[1]
    takes = {f"S{number}": {"Squat 1": stored} for number in (1, 5, 6, 7, 8, 9, 11)}
    np.savez(project.path / "data/raw/h36m/data_3d_h36m.npz", positions_3d=takes)
    project.stages(*project.graph()[:-3])

    windows = Windows(torch.device("cpu"), project.path / "data/windows")
    twin = windows.for_twin()
    for each, last_frame in ((windows, 274), (twin, 274 - 130)):
        numbers = each.split("train")
        reach = each.table["frame"].to_numpy()[numbers] + 124 + each.room[numbers, 1].numpy()
        assert set(reach) == {last_frame}
    final, unseen, saved = (
        read_tensors(project.path / "data" / folder / "weights.safetensors")
        for folder in ("forecaster", "forecaster/twin", "model")
    )
    assert torch.equal(saved["forecaster.embed.weight"], final["embed.weight"])
    assert not torch.equal(unseen["embed.weight"], final["embed.weight"])


@given(st.integers(1, 700), st.integers(10, 200))
def test_held_out_frames_are_not_trained_on(frames, held):
    pieces = humaneva.Reader(validation_frames=held, hold_out=True)._pieces("train", frames)
    assert sorted(frame for piece in pieces.values() for frame in piece) == [*range(frames)]


def test_a_pickle_that_would_run_code_is_refused(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    np.savez(tmp_path / "bad.npz", positions_3d={"S1": Trap()})
    with pytest.raises(InputError, match=r"bad\.npz is not .* asks for posix\.mkdir"):
        read_takes(listed(tmp_path / "bad.npz", tmp_path))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("content", [b"", b"PK\x03\x04", pickle.dumps({}), {"S1": [1]}, np.ones(3)])
def test_other_files_are_named(tmp_path, content):
    if isinstance(content, bytes):
        (tmp_path / "bad.npz").write_bytes(content)
    else:
        np.savez(tmp_path / "bad.npz", positions_3d=content)
    with pytest.raises(InputError, match=r"bad\.npz is not a motion-capture file"):
        read_takes(listed(tmp_path / "bad.npz", tmp_path))


def estimated_poses(project, error_m):
    segments = pd.read_parquet(project.path / "data/ingested/segments.parquet")
    poses = FrameTable(project.path / "data/ingested/frames").poses()
    poses[:, 1:, 0] += error_m
    columns = [f"{joint}_{axis}" for joint in HUMAN36M.joints for axis in "xyz"]
    return pd.DataFrame(poses.reshape(len(poses), -1), columns=columns).assign(
        recording=segments["recording"].repeat(segments["frames"]).to_numpy(),
        frame=np.concatenate([np.arange(count) for count in segments["frames"]]),
    )


@pytest.mark.parametrize(("history", "error_mm"), [("truth", 0), ("supplied", 30)])
def test_the_history_can_be_true_or_supplied_poses(project, history, error_mm):
    shuffled = estimated_poses(project, 0.03).sample(frac=1, random_state=0)
    shuffled.to_csv(project.path / "rgb.csv", sep=";", decimal=",", index=False)
    project.set(history=history, supplied_poses="rgb.csv", forecaster="spgsn")
    project.stages("manifest", *project.graph()[2:-2])
    found = project.json("metrics.json")["test"]["history_mpjpe_mm"]
    assert found == pytest.approx(error_mm, abs=0.01)


def test_a_supplied_pose_is_held_over_gaps_but_never_taken_from_later(project):
    table = estimated_poses(project, 0)
    project.set(history="supplied", supplied_poses="rgb.parquet")
    table.drop(index=[7, 8]).to_parquet(project.path / "rgb.parquet")
    project.stages("manifest", "window")
    held = np.load(project.path / "data/windows/supplied.npy")
    assert [np.array_equal(held[row], held[6]) for row in (7, 8, 9)] == [True, True, False]
    assert "2 were missing" in project.text("logs/window.log")
    table.drop(index=range(5)).to_parquet(project.path / "rgb.parquet")
    with pytest.raises(InputError, match=f"recording {table['recording'][0]}, frame 4"):
        project.stages("manifest", "window")
