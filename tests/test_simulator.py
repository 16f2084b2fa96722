from dataclasses import replace

import adc
import numpy as np
import pytest
from helpers import NO_WALLS, simulate

from mmpred_models.body.skeleton import HUMAN36M
from mmpred_radar.signal.config import read_setup
from mmpred_radar.simulator.body import placed
from mmpred_radar.simulator.movements import EXERCISES, MOVEMENTS, Person
from mmpred_radar.simulator.radar import ROOM_CHAIN, Radar
from mmpred_radar.simulator.spectra import add_echoes
from mmpred_radar.simulator.surroundings import Surroundings

ANKLES, SHOULDERS, HEAD = [3, 6], [11, 14], 10


def perform(movement, frames=150, seed=0):
    rng = np.random.default_rng(seed)
    return Person.random(rng).perform(movement, frames, 0.1, rng)


def observe(poses, radar=None, surroundings=NO_WALLS):
    return (radar or Radar()).observe(poses, 0.1, np.random.default_rng(0), surroundings)


def facing(poses):
    left = poses[:, SHOULDERS[0], :2] - poses[:, SHOULDERS[1], :2]
    return np.column_stack([left[:, 1], -left[:, 0]]) / np.linalg.norm(left, axis=1)[:, None]


@pytest.mark.parametrize("movement", MOVEMENTS)
def test_bones_are_rigid_and_the_body_rests_on_the_floor(movement):
    poses = perform(movement)
    lengths = np.linalg.norm(poses[:, 1:] - poses[:, HUMAN36M.parents[1:]], axis=-1)
    assert np.ptp(lengths, axis=0).max() < 1e-9
    assert np.ptp(poses[..., 2].min(1)) < 1e-9
    assert np.ptp(poses, axis=0).max() > 0.3
    assert np.linalg.norm(np.diff(poses, axis=0), axis=-1).max() < 0.6
    if movement in EXERCISES:
        assert np.ptp(poses[:, ANKLES, 2].min(1)) < 1e-9
        assert (poses[:, 4, 0] > poses[:, 1, 0]).all(), "facing the radar, the left is at +x"


@pytest.mark.parametrize("seed", range(3))
def test_a_walker_crosses_the_room_forwards_on_planted_feet(seed):
    poses = perform("walk", 400, seed)
    steps = np.diff(poses[:, 0, :2], axis=0)
    speed = np.linalg.norm(steps, axis=1) / 0.1
    assert 0.5 < speed.mean() < 1.6
    assert ((facing(poses)[1:] * steps).sum(1) > 0.09 * speed).all()
    assert np.ptp(poses[:, 0, :2], axis=0).min() > 1.5
    slower_foot = np.linalg.norm(np.diff(poses[:, ANKLES, :2], axis=0), axis=-1).min(1) / 0.1
    assert np.median(slower_foot) < 0.4 * speed.mean()


def test_people_sit_fall_and_turn():
    sitting, falling = perform("sit"), perform("fall")
    assert np.ptp(sitting[:, 0, 2]) > 0.3
    assert np.ptp(sitting[:, ANKLES[0], :2], axis=0).max() < 0.12
    assert falling[:, HEAD, 2].min() < -0.6
    assert np.diff(falling[:, HEAD, 2]).min() < -0.15
    assert facing(perform("turn"))[:, 1].max() > 0.9


@pytest.mark.parametrize("removal", [0, 1])
def test_the_shortcut_gives_the_points_of_true_samples(removal):
    chain = read_setup(adc.cfg(extra=f"clutterRemoval -1 {removal}").splitlines(), "").chain
    target = distance, speed, azimuth, elevation, amplitude = 2.63, -0.9, 25, -12, 12
    true, noise = (
        chain.spectra(adc.frame(targets).reshape(1, 32, 12, 128).astype(np.complex64))
        for targets in ([target], [])
    )
    azimuth, elevation = np.radians([azimuth, elevation])
    direction = [np.sin(azimuth) * np.cos(elevation), np.sin(elevation)]
    speeds = np.array([speed])
    phase = np.pi * np.array(chain.antennas.offsets) @ direction + chain.transmitter_phases(speeds)
    signals = (amplitude * np.exp(1j * phase)).astype(np.complex64)
    halfway = np.array([distance + speed * 48 * adc.CHIRP_S])
    add_echoes(noise[0], chain, halfway, speeds, signals)
    expected, found = (chain.points(each)[0] for each in (true, noise))
    expected, found = (cloud[cloud[:, 4] > 3] for cloud in (expected, found))
    assert len(found) > 5
    np.testing.assert_allclose(found[:, :4], expected[:, :4], atol=0.05)
    np.testing.assert_allclose(found[:, 4], expected[:, 4], rtol=0.15)


def test_the_radar_has_a_real_ones_faults():
    clouds, poses = simulate(400, "bow", empty_chance=0.02)
    points = np.concatenate(clouds)
    assert 1 < sum(len(cloud) == 0 for cloud in clouds) < 25
    steps = np.linalg.norm(points[:, :3], axis=1) / ROOM_CHAIN.range_step_m
    np.testing.assert_allclose(steps, steps.round(), atol=1e-6)
    seen = [i for i in range(1, 400) if len(clouds[i])]
    receding = np.diff(np.linalg.norm(poses[:, 8], axis=1))[np.array(seen) - 1]
    assert np.corrcoef([clouds[i][:, 3].mean() for i in seen], receding)[0, 1] > 0.7


def test_walls_add_ghosts_beyond_the_person():
    def beyond(surroundings):
        points = np.concatenate(observe(perform("march"), surroundings=surroundings))
        return (np.linalg.norm(points[:, :3], axis=1) > 2.9).mean()

    assert beyond(NO_WALLS) < 0.002
    assert 0.01 < beyond(Surroundings(left_m=-1.5, right_m=1.5, back_m=3.5)) < 0.3


def test_still_limbs_and_furniture_show_only_without_clutter_removal():
    room = replace(NO_WALLS, furniture=((1.5, 3.5, 0),))
    poses = perform("raise_arms")
    keeping = Radar(replace(ROOM_CHAIN, remove_clutter=False), points=256)
    removed, kept = (np.concatenate(observe(poses, each, room)) for each in (Radar(), keeping))
    assert (removed[:, 1] > 3).sum() == 0
    assert (np.linalg.norm(kept[:, :3] - room.furniture[0], axis=1) < 0.7).sum() > len(poses)
    assert (removed[:, 2] < -0.5).mean() < 0.08, "the legs keep still"


def test_doppler_never_tells_of_a_later_frame():
    poses = perform("march", 30)
    other = np.concatenate([poses[:20], perform("fall", 10)])
    first, second = observe(poses), observe(other)
    for ours, theirs in zip(first[:20], second[:20], strict=True):
        np.testing.assert_array_equal(ours, theirs)
    assert not np.array_equal(first[20], second[20])


def test_people_come_and_go_and_hide_one_another():
    def seen(people, y):
        clouds = observe(np.array(people), Radar(points=256))
        return np.array([(np.abs(cloud[:, 1] - y) < 0.5).sum() for cloud in clouds])

    march = perform("march", 60)
    far, near, aside = (placed(march, at, 0, 1) for at in ((0, 3.4), (0, 1.8), (-1, 1.6)))
    assert seen([far, near], 3.4).sum() < 0.75 * seen([far, aside], 3.4).sum()
    far[30:] = np.nan
    counts = seen([far, aside], 3.4)
    assert counts[:30].mean() > 3
    assert counts[30:].sum() == 0


@pytest.mark.parametrize("seed", range(6))
def test_any_radar_sees_a_person_where_they_stand(seed):
    rng = np.random.default_rng(seed)
    radar, place = Radar().varied(rng), rng.uniform((-1, 2.2), (1, 3.5))
    poses = placed(perform("march", 40), place, rng.uniform(0, 360), radar.height_m)
    room = Surroundings().varied(poses, -radar.height_m, rng)
    gaps = [
        np.linalg.norm(cloud[cloud[:, 3] != 0, None, :3] - pose, axis=-1).min(1)
        for cloud, pose in zip(radar.observe(poses, 0.1, rng, room), poses, strict=True)
    ]
    # A radar that reports only peaks has so few moving points that half can be ghosts.
    assert np.percentile(np.concatenate(gaps), 25 if radar.chain.doppler_cfar else 50) < 0.25
