"""The mmPose-NLP reader, on a small download made here and on the real one."""

import numpy as np
import pytest
from helpers import STORED_MODEL, Project, real_data, settings_of, simulate
from scipy.io import loadmat, savemat

from mmpred_models.body.skeleton import HUMAN36M
from mmpred_models.errors import InputError
from tasks.data.joints import KINECT_INDICES
from tasks.data.recordings import open_dataset
from tasks.datasets import mmpose
from tasks.manifest import model_to_fine_tune
from tasks.settings.validation import validate

SIZES = (29, 35, 45)
LOWEST = np.array([-0.7, -0.85, -1.1])
GRID = LOWEST + 0.05 * np.stack(np.unravel_index(np.arange(np.prod(SIZES)), SIZES, "F"), 1)
POSE = simulate(1)[1][0]
TAKES, TAKE_ROWS = 12, 60


def distances(rows):
    return 2.5 + np.sin(np.arange(rows) / 30)


def cells(points):
    """Of points in our axes, centred on their own mean."""
    theirs = (points - points.mean(0))[:, [1, 0, 2]] * [1, -1, 1]
    steps = np.round((theirs - LOWEST) / 0.05).astype(int)
    return 1 + np.ravel_multi_index(steps.T, SIZES, order="F")


def write(file, rows):
    """Someone glides to and fro, with a point on each joint, over a floor that seems to sink."""
    joints = np.repeat(POSE[:1], 25, 0)
    joints[KINECT_INDICES] = POSE
    joints[[15, 19]] = joints[[14, 18]]
    away, middle = distances(rows), POSE[:, 2].mean() - POSE[:, 2].min() + mmpose.FOOT_HEIGHT_M
    ends = TAKE_ROWS * np.arange(1, TAKES + 1)
    content = {
        "Input_ML": np.tile(np.pad(cells(POSE), (0, 73)), (rows, 1, 1)).astype(np.uint16),
        "Output_GT": np.tile(cells(joints), (rows, 1)).astype(np.uint16),
        "Centroid_GT": np.column_stack([away, np.full(rows, -0.3), middle - 0.13 * (away - 2)]),
        "Frames_bifurcation": np.column_stack([ends - TAKE_ROWS + 1, ends]).astype(np.uint16),
    }
    file.parent.mkdir(parents=True, exist_ok=True)
    savemat(file, content)


@pytest.fixture
def download(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "data/raw/mmpose/mmPose-NLP-main/Dataset and Predictions"
    write(folder / "Data_1_Frames/Data_Tr.mat", TAKES * TAKE_ROWS)
    write(folder / "Data_1_Frames/Data_Test.mat", 1166)
    write(folder / "Data_2_Frames/Data_Test.mat", 5)
    np.save(folder / "VD.npy", GRID)
    return folder


def read(**settings):
    reader, files = open_dataset("mmpose", settings)
    return list(reader.segments(files))


def takes(segments, split):
    return {each.recording.partition("+")[0] for each in segments if each.split == split}


def test_bodies_stand_level_in_their_clouds_with_their_sides_kept(download):
    take = next(each for each in read() if each.split == "test")
    clouds, poses = np.array(take.clouds), take.poses
    assert len(poses) == 56
    assert not clouds[..., 3:].any()
    assert np.abs(poses - poses[:, :1] - (POSE - POSE[0])).max() <= 0.051
    np.testing.assert_allclose(poses[..., 2].min(1), mmpose.FOOT_HEIGHT_M - 1, atol=1e-6)
    np.testing.assert_allclose(clouds[..., :3].mean(1), poses.mean(1), atol=0.08)
    np.testing.assert_allclose(clouds[..., 0].mean(1), 0.3, atol=0.02)
    np.testing.assert_allclose(poses[:, 0, 1], distances(167)[::3], atol=0.15)


def test_whole_takes_are_held_out_and_fewer_can_be_trained_on(download):
    every, tenth = read(), read(train_every=10)
    assert takes(tenth, "train") == {"train/take01", "train/take12"}
    assert len(takes(every, "train")) == TAKES - 1
    for segments in (every, tenth):
        assert takes(segments, "validation") == {"train/take05"}
        assert len(takes(segments, "test")) == 7


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"Output_GT": np.zeros((720, 25), int)}, "names cells that VD.npy"),
        ({"Centroid_GT": np.zeros((700, 3))}, "does not have the 720 rows"),
        ({"Centroid_GT": np.full((720, 3), np.nan)}, "not a number"),
        ({"Input_ML": "text"}, "is damaged"),
    ],
)
def test_wrong_contents_are_named(download, change, complaint):
    content = loadmat(file := download / "Data_1_Frames/Data_Tr.mat")
    savemat(file, {name: content[name] for name in content if name[0] != "_"} | change)
    with pytest.raises(InputError, match=rf"Data_Tr\.mat .*{complaint}"):
        read()


def test_damaged_pickled_and_missing_files_are_named(download):
    file = download / "Data_1_Frames/Data_Tr.mat"
    for length in (2000, 100, 0):
        file.write_bytes(file.read_bytes()[:length])
        with pytest.raises(InputError, match=r"Data_Tr\.mat is damaged"):
            read()
    np.save(download / "VD.npy", np.array([{}]))
    with pytest.raises(InputError, match=r"VD\.npy is damaged"):
        read()
    file.unlink()
    with pytest.raises(InputError, match=r"has no Data_Tr\.mat"):
        read()


def test_a_model_of_mars_shape_can_be_fine_tuned_on_it():
    wanted = validate(settings_of("mmpose", [], {"init_from": str(STORED_MODEL)}))
    assert model_to_fine_tune(STORED_MODEL, wanted).spec.radar_frames == 9


def test_the_real_clouds_are_level_and_show_the_arm_that_is_raised(tmp_path, monkeypatch):
    project = Project(tmp_path / "project").create()
    (project.path / "data/raw/mmpose").symlink_to(real_data("mmPose-NLP-main.zip"))
    monkeypatch.chdir(project.path)
    segments = [each for each in read() if "+" not in each.recording]
    clouds = [cloud for each in segments for cloud in each.clouds]
    poses = np.concatenate([each.poses for each in segments])
    _, away, height = np.array([cloud[:, :3].mean(0) for cloud in clouds]).T
    assert abs(np.polyfit(away, height, 1)[0]) < 0.05  # In the files it is 0.17.
    left, right = (poses[:, HUMAN36M.joints.index(f"{s}_wrist"), 2] for s in ("left", "right"))
    lean = [np.cov(cloud[:, 0], cloud[:, 2])[0, 1] for cloud in clouds]
    assert np.corrcoef(left - right, lean)[0, 1] > 0.4
