"""New people, stated probabilities, plausibility and damaged input."""

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import NO_WALLS, Project, make_spec, motions, real_data, simulate

from mmpred_models.body.plausibility import plausible, ranges_of
from mmpred_models.body.poses import bone_lengths, bone_vectors, from_bones
from mmpred_models.body.skeleton import HUMAN36M
from mmpred_models.clouds.windowing import pad
from mmpred_models.forecasting.base import Futures
from mmpred_models.metrics import apd, energy_score
from mmpred_models.trust.finish import Finish, weighted_mean
from mmpred_models.trust.novelty import Novelty, stance_of
from tasks.data.frames import FrameTable
from tasks.scoring.damage import Damage
from tasks.training.calibration import fit_finish, fit_novelty
from tasks.training.windows import Windows

JOINT = HUMAN36M.joints.index
UNDAMAGED = {"drop_points": 0, "ghost_points": 0, "hidden_limb": None, "lost_frames": 0}


def faults(motion):
    stretched, backward = (bone_vectors(motion, HUMAN36M) for _ in range(2))
    stretched[:, :, JOINT("left_elbow") - 1] *= 2
    thigh, shin = JOINT("left_knee") - 1, JOINT("left_ankle") - 1
    leftwards = motion[:, :, JOINT("left_hip")] - motion[:, :, JOINT("right_hip")]
    ahead = torch.linalg.cross(backward[:, :, thigh], leftwards / leftwards.norm(dim=-1)[..., None])
    scale = backward[:, :, [shin]].norm(dim=-1) / backward[:, :, [thigh]].norm(dim=-1)
    backward[:, :, shin] = scale * (0.5 * backward[:, :, thigh] + 0.75**0.5 * ahead)
    jumping = motion.clone()
    jumping[:, 5:, :, :2] *= -1
    return {
        "a stretched limb": from_bones(stretched, HUMAN36M),
        "a backward knee": from_bones(backward, HUMAN36M),
        "a jump": jumping,
    }


def check_plausibility(ranges, held_out):
    assert plausible(held_out, ranges, HUMAN36M, 0.1).float().mean() >= 0.95
    for name, faulty in faults(held_out).items():
        assert plausible(faulty, ranges, HUMAN36M, 0.1).float().mean() <= 0.05, name


def test_plausibility_passes_simulated_motion_and_catches_faults():
    every = motions(range(8))
    check_plausibility(ranges_of(every[::2], HUMAN36M, 0.1), every[1::2])


def test_plausibility_passes_held_out_real_motion_and_catches_faults(tmp_path):
    project = Project(tmp_path / "project").create()
    (project.path / "data/raw/mars").symlink_to(real_data("MARS-main.zip"))
    project.set(dataset="mars")
    project.stages("manifest", "ingest", "window")
    windows = Windows(torch.device("cpu"), project.path / "data/windows")
    held_out = windows.future(windows.split("validation"))
    check_plausibility(torch.tensor(windows.spec.source.plausible), held_out)


def overconfident(windows):
    """The truth is near the first of two futures three times in four. The odds say nine to one."""
    poses = torch.randn(windows, 2, 10, 17, 3)
    nearest = (torch.rand(windows) < 0.25).long()
    truth = poses[torch.arange(windows), nearest] + 0.3 * torch.randn(windows, 10, 17, 3)
    return Futures(poses, torch.tensor([9.0, 1]).log().expand(windows, 2), torch.ones(2)), truth


@pytest.mark.parametrize("rigidity", [0, 1])
def test_calibration_mends_the_weights_and_sizes_the_region_for_each_sample_count(rigidity):
    finish, history = Finish(make_spec(), 2, rigidity=rigidity), torch.randn(1, 5, 17, 3)
    finish.novelty.forward = lambda history: torch.full((len(history),), 2.0)
    futures, truth = overconfident(2000)
    fit_finish(finish, futures, history.expand(2000, -1, -1, -1), truth)
    futures, truth = overconfident(1000)
    usual, stranger = (
        finish(futures, history, torch.full((1000,), n)).weights[0] for n in (2.0, 5.0)
    )
    assert usual.tolist() == pytest.approx([0.75, 0.25], abs=0.03)
    assert 0.5 < stranger[0] < 0.65
    for count in (1, 2):
        fewer = Futures(futures.poses[:, :count], futures.log_odds[:, :count], torch.ones(count))
        finished = finish(fewer, history, torch.full((1000,), 2.0))
        miss = (weighted_mean(finished.futures, finished.weights) - truth).norm(dim=-1)
        assert (miss <= finish.radius(finished)).float().mean().item() == pytest.approx(
            0.9, abs=0.02
        )


def test_a_new_body_widens_the_region_and_no_training_pose_is_kept():
    novelty, known = Novelty(17), motions(range(3))
    fit_novelty(novelty, known[:, :5], known[:, 5:])
    assert novelty(known[:, 5:]).median() == pytest.approx(1, abs=0.01)
    assert novelty(motions([7])[:, :5]).median() > 2
    kept = novelty.familiar @ novelty.whiten.inverse() + novelty.centre
    assert torch.cdist(kept, stance_of(known[:, :5])).min() > 0.01


def test_a_strangers_futures_spread_out_around_the_same_mean():
    futures, finish = torch.randn(2, 4, 10, 17, 3), Finish(make_spec(), 4)
    moved = finish(Futures(futures), futures[:, 0], torch.tensor([1.0, 5])).futures
    torch.testing.assert_close(moved.mean(1), futures.mean(1))
    assert (apd(moved) / apd(futures)).tolist() == pytest.approx([1, 1.4])


def test_finished_futures_have_the_bones_of_the_history():
    history = motions([0])[:3, :5]
    futures = Finish(make_spec(), 4, rigidity=1)(
        Futures(torch.randn(3, 4, 10, 17, 3)), history, torch.ones(3)
    )
    lengths, wanted = (
        bone_lengths(each, HUMAN36M) for each in (futures.futures, history[:, None, -1:])
    )
    torch.testing.assert_close(lengths, wanted.expand_as(lengths))


@pytest.mark.parametrize(("stretch", "chosen"), [(1.0, 1), (1.2, 0)])
def test_bones_are_kept_rigid_only_where_the_labels_are(stretch, chosen):
    motion, finish = motions([0]), Finish(make_spec(), 2)
    finish.novelty.forward = lambda history: torch.ones(len(history))
    drawn = Futures(1.2 * motion[:, None].expand(-1, 2, -1, -1, -1))
    fit_finish(finish, drawn, motion[:, :5], stretch * motion)
    assert finish.rigidity == chosen


@pytest.mark.parametrize(("shortened", "proportioned"), [(1.0, False), (0.5, True)])
def test_a_history_with_doubtful_bones_gets_usual_proportions_at_its_own_size(
    shortened, proportioned
):
    motion, finish = motions([0, 1]), Finish(make_spec(), 1, rigidity=1)
    finish.novelty.forward = lambda history: torch.ones(len(history))
    bones = bone_vectors(motion[:, :5], HUMAN36M)
    bones[:, :, [11, 12, 14, 15]] *= shortened
    history = from_bones(bones, HUMAN36M)
    fit_finish(finish, Futures(motion[:, None]), history, motion)
    assert (finish.proportions is not None) == proportioned
    usual, tall = (
        finish(Futures(motion[:, None]), size * history, torch.ones(len(history))).futures
        for size in (1, 1.3)
    )
    torch.testing.assert_close(tall, 1.3 * usual)
    assert (usual[:, 0] - motion).norm(dim=-1).mean() < 0.03


def test_no_frame_both_chooses_the_checkpoint_and_calibrates_it(tmp_path):
    project = Project(tmp_path / "project").create()
    project.set(**{"datasets.simulated.people": 1, "datasets.simulated.eval_frames": 100})
    project.stages("manifest", "ingest", "window")
    windows = Windows(torch.device("cpu"), project.path / "data/windows")
    choosing, calibrating = (
        set((windows.starts[numbers, None] + torch.arange(19)).flatten().tolist())
        for numbers in (windows.choosing(1000), windows.calibrating(1000))
    )
    assert (len(choosing) > 100, len(calibrating) > 100, choosing & calibrating) == (
        True,
        True,
        set(),
    )
    labels = FrameTable(project.path / "data/ingested/frames").poses()
    np.testing.assert_allclose(windows.poses + windows.pelvises[:, None], labels, atol=1e-6)


def test_the_energy_score_is_lowest_for_the_true_odds():
    futures = torch.tensor([0.0, 1]).view(1, 2, 1, 1, 1).expand(4, 2, 1, 1, 3)
    truth = futures[0, [0, 0, 0, 1]]
    scores = [
        energy_score(futures, torch.tensor([[1 - odds, odds]] * 4), truth).mean().item()
        for odds in (0.1, 0.25, 0.5)
    ]
    assert min(scores) == scores[1] == pytest.approx(0.25 * 0.75 * 3**0.5)


def test_apd_can_leave_futures_out():
    futures = torch.randn(2, 4, 3, 17, 3)
    counted = torch.tensor([[True, False, True, True], [False, True, False, False]])
    assert apd(futures, counted).tolist() == pytest.approx([apd(futures[:1, [0, 2, 3]]).item(), 0])


def test_each_kind_of_damage_does_what_it_says():
    clouds, poses = simulate(40, "raise_arms", points=200, surroundings=NO_WALLS, gain_db=60)
    window, rng = pad(clouds), np.random.default_rng(0)

    def damaged(**kind):
        return Damage(**UNDAMAGED | kind)(window, poses, HUMAN36M, rng)

    def points(frames):
        return frames.any(2).sum()

    np.testing.assert_array_equal(damaged(), window)
    assert points(damaged(drop_points=0.5)) / points(window) == pytest.approx(0.5, abs=0.03)
    assert points(damaged(ghost_points=7)) == points(window) + 7 * 40
    assert 8 < (~damaged(lost_frames=0.5).any((1, 2))).sum() < 32
    hidden = window.any(2) & ~damaged(hidden_limb="left_arm").any(2)
    assert hidden.sum() > 200
    assert (window[hidden][:, 0] > poses[0, 0, 0]).all()


def test_a_left_out_person_reaches_no_training_and_is_scored_apart(project):
    project.set(left_out="person2", history="truth", forecaster="spgsn")
    project.stages("manifest", *project.graph()[2:-2])
    windows = pd.read_parquet(project.path / "data/windows/windows.parquet")
    assert (windows["split"].str.startswith("new_") == (windows["subject"] == "person2")).all()
    subjects = {
        split: list(groups["subject"])
        for split, groups in project.json("data/evaluation/breakdown.json").items()
    }
    assert (subjects["test"], subjects["new_test"]) == (["person1"], ["person2"])


def test_the_new_person_study_scores_each_subject_and_their_mean(project):
    quick = ("-S", "history=truth", "-S", "forecaster=mlp")
    project.run("mmpred", "ablate", "new-person", "--name", "s", *quick)
    table = pd.read_csv(project.path / "runs/s/table.csv", index_col="variant")
    folds = [
        project.json(f"runs/s/person{n}-seed0/metrics.json")["new_test"]["ade"] for n in (1, 2)
    ]
    assert table["ade"].to_dict() == pytest.approx(
        {"person1": folds[0], "person2": folds[1], "mean": np.mean(folds)}, abs=1e-4
    )
    assert "left_out: person2" in project.text("runs/s/person2-seed0/params.yaml")
