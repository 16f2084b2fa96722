"""The motion that a model is pretrained on."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from mmpred_models.body.poses import bone_lengths, from_pelvis, leftwards, other_side
from mmpred_models.body.skeleton import HUMAN36M
from mmpred_radar.motion.bodies import (
    bones_of,
    facing_of,
    knee_bends,
    knees_bend_backwards,
    on_floor,
    turned_by,
    with_bone_lengths,
)
from mmpred_radar.motion.clips import Clip
from mmpred_radar.motion.postures import exercised, generated
from mmpred_radar.motion.repertoire import Mixture, Repertoire
from mmpred_radar.motion.walking import strides_in, walked
from mmpred_radar.simulator.body import ANKLES, Body
from mmpred_radar.simulator.fitted import all_fits
from mmpred_radar.simulator.movements import Person
from tasks.pretraining.convention import Convention

PERIOD_S = 1 / 30
SEEDS = st.integers(0, 10**6)


def performed(movement, seed=0, seconds=20):
    rng = np.random.default_rng(seed)
    poses = Person.random(rng).perform(movement, round(seconds / PERIOD_S), PERIOD_S, rng)
    return Clip(on_floor(poses), PERIOD_S)


STRIDES = list(strides_in(performed("walk")))


def test_strides_are_found_in_walking_alone():
    assert len(STRIDES) >= 3
    for stride in STRIDES:
        np.testing.assert_allclose(stride.poses[0], stride.poses[-1], atol=1e-9)
    assert not list(strides_in(performed("march")))
    backwards = Clip(performed("walk").poses[::-1], PERIOD_S)
    assert not list(strides_in(backwards))


@settings(max_examples=20)
@given(SEEDS)
def test_a_walker_faces_their_way_and_takes_steps(seed):
    poses = walked(STRIDES[0], 12, PERIOD_S, np.random.default_rng(seed)).poses
    own = turned_by(poses - poses[:, :1], -facing_of(poses))
    moves = turned_by(np.diff(poses[:, :1], axis=0), -facing_of(poses[1:]))[:, 0] / PERIOD_S
    walking = np.linalg.norm(moves[:, :2], axis=1) > 0.3
    assert (-moves[walking, 1] > np.abs(moves[walking, 0])).mean() > 0.9
    leading = np.sign(np.diff(own[:, ANKLES, 1]))[:, 0]
    assert 0.7 < np.count_nonzero(np.diff(leading)) / 12 < 2.8


@settings(max_examples=30)
@given(SEEDS)
def test_an_exercise_is_one_that_a_body_can_do(seed):
    poses = exercised(8, PERIOD_S, np.random.default_rng(seed)).poses
    assert np.linalg.norm(bones_of(poses), axis=-1).std(0).max() < 1e-6
    assert not knees_bend_backwards(knee_bends(poses))
    assert poses[..., 2].min() > 0
    assert np.ptp(poses, axis=0).max() > 0.1


@settings(max_examples=20)
@given(SEEDS)
def test_another_body_keeps_the_motion_and_the_floor(seed):
    rng = np.random.default_rng(seed)
    poses, lengths = generated(2, PERIOD_S, rng).poses, Body.random(rng).bone_lengths(0.9)
    rebuilt = with_bone_lengths(poses, lengths)
    ratios = lengths / np.linalg.norm(bones_of(poses), axis=-1)
    np.testing.assert_allclose(bones_of(rebuilt), ratios[..., None] * bones_of(poses), atol=1e-9)
    np.testing.assert_allclose(rebuilt[..., 2].min(1), poses[..., 2].min(1), atol=1e-9)


def test_a_rare_movement_comes_up_more_often_than_the_library_has_it():
    clips = [*(performed("march", seed) for seed in range(9)), performed("squat")]
    repertoire = Repertoire(clips, Mixture())
    rare = np.array([index == 9 for index, _ in repertoire.snippets])
    assert rare.mean() == pytest.approx(0.1)
    assert repertoire.chances[rare].sum() > 0.105


def test_each_kind_of_scene_comes_up_by_its_share():
    mixture = Mixture(recorded=1, walking=3, exercises=0, postures=0, resting=0)
    repertoire, rng = Repertoire([performed("walk")], mixture), np.random.default_rng(0)
    kinds = [repertoire.draw(rng)[0] for _ in range(80)]
    assert set(kinds) == {"recorded", "walking"}
    assert 50 < kinds.count("walking") < 70


@settings(max_examples=20)
@given(SEEDS)
def test_the_other_side_faces_the_same_way_and_is_its_own_inverse(seed):
    poses = walked(STRIDES[0], 1, 0.1, np.random.default_rng(seed)).poses
    motion = from_pelvis(torch.tensor(poses))[None]
    other = other_side(motion, HUMAN36M)
    torch.testing.assert_close(other_side(other, HUMAN36M), motion)
    torch.testing.assert_close(*(leftwards(each, HUMAN36M)[..., :2] for each in (other, motion)))
    torch.testing.assert_close(other[..., ANKLES, 2], motion[..., ANKLES[::-1], 2])


def test_the_library_takes_on_a_datasets_joints():
    ours = from_pelvis(torch.tensor(performed("raise_arms").poses))
    theirs, thighs = ours.clone(), [HUMAN36M.joints.index(f"{s}_knee") for s in ("left", "right")]
    theirs[:, [*thighs, *ANKLES]] -= (
        0.2 * torch.tensor(bones_of(ours.numpy()))[:, [each - 1 for each in thighs * 2]]
    )
    converted = Convention(ours, theirs)(ours)
    assert (converted - theirs).norm(dim=-1).max() < 0.01 < (ours - theirs).norm(dim=-1).max()
    torch.testing.assert_close(
        *(bone_lengths(each, HUMAN36M) for each in (converted, theirs)), atol=0.005, rtol=0
    )


def test_no_person_or_movement_is_in_both_of_the_simulators_fits():
    first, second = (fit.seen for fit in all_fits().values())
    assert not {*first.subjects, *first.actions} & {*second.subjects, *second.actions}
