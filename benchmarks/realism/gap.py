"""The gap between real and simulated MARS clouds, measured two ways on the validation split.

python -m benchmarks.realism.gap DATA [--only classifier|regressor|real] [--fitted FILE]
"""

import argparse
import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from benchmarks.realism.fit import SEARCH
from benchmarks.realism.mars import PERIOD_S, Take, takes, twins
from mmpred_models.body.poses import from_pelvis, mpjpe_mm
from mmpred_models.body.skeleton import HUMAN36M
from mmpred_models.clouds.cropping import crop_and_pad
from mmpred_models.clouds.windowing import pad
from mmpred_models.spec import DataSpec, Sensor, Source
from mmpred_models.tpr.pose import PoseRegressor
from mmpred_radar.simulator.fitted import FITS
from tasks.training.optimiser import Optimiser
from tasks.training.recipe import Recipe

LEAD_IN, HISTORY, POINTS = 4, 5, 64
SENSOR = Sensor(height_m=1.0, crop_m=1.6, recentre_beyond_m=0.4)
DRAWS = 6
"""The regressor sees each training pose through this many radars, each a little off the fit."""
RECIPE = Recipe(**PoseRegressor.recipe)


class Frames:
    def __init__(self, *versions: list[Take]) -> None:
        """Versions of the same takes, with different clouds."""
        self.clouds = torch.stack([_cropped(version) for version in versions])
        poses = np.concatenate([take.poses for take in versions[0]])
        self.poses = from_pelvis(torch.tensor(poses).float())
        rows = torch.arange(len(poses)).split([len(take.poses) for take in versions[0]])
        span = LEAD_IN + HISTORY
        self.windows = torch.cat([each.unfold(0, span, 1) for each in rows if len(each) >= span])

    def batch(self) -> tuple[Tensor, Tensor, Tensor]:
        """Random windows' clouds, their histories, and which version each is."""
        rows = self.windows[torch.randint(len(self.windows), (RECIPE.batch,))]
        version = torch.randint(len(self.clouds), (len(rows),))
        return self.clouds[version[:, None], rows], self.poses[rows[:, LEAD_IN:]], version


def _cropped(version: list[Take]) -> Tensor:
    frames = torch.from_numpy(pad([cloud for take in version for cloud in take.clouds]))
    return torch.cat([crop_and_pad(some, POINTS, SENSOR) for some in frames.split(256)])


def regressor(train: Frames) -> PoseRegressor:
    """The pipeline's default design."""
    points = train.clouds[0].flatten(0, 1)
    home = points[points.any(1), :3].mean(0).tolist()
    mean_pose = train.poses.mean(0).tolist()
    spec = DataSpec(
        skeleton=HUMAN36M,
        period_s=PERIOD_S,
        lead_in=LEAD_IN,
        history=HISTORY,
        future=0,
        points=POINTS,
        sensor=SENSOR,
        source=Source(dataset="mars", marks=[], home=home, mean_pose=mean_pose, plausible=[]),
    )
    return PoseRegressor(spec)


def learn(network: nn.Module, loss: Callable[[], Tensor], steps: int) -> None:
    """For a fixed number of steps: no checkpoint is chosen."""
    optimiser = Optimiser(list(network.parameters()), RECIPE, torch.float32)
    for step in range(steps):
        loss().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step(RECIPE.rate(step / steps))
    network.eval().requires_grad_(False)


def disturbed(clouds: Tensor) -> Tensor:
    """Lose some points and frames, and shift each window a little."""
    count = len(clouds)
    kept = torch.rand(*clouds.shape[:3], 1) > 0.5 * torch.rand(count, 1, 1, 1)
    kept &= torch.rand(*clouds.shape[:2], 1, 1) > 0.1
    shift = F.pad(0.02 * torch.randn(count, 1, 1, 3), (0, 2))
    return (clouds + shift) * (kept & clouds.any(-1, keepdim=True))


def regression_error_mm(train: Frames, validation: Frames, steps: int) -> list[float]:
    """For each version of the validation clouds."""
    network = regressor(train)

    def loss() -> Tensor:
        clouds, history, _ = train.batch()
        return network.loss(disturbed(clouds), history)

    learn(network, loss, steps)
    rows = validation.windows
    truth = validation.poses[rows[:, LEAD_IN:]]
    return [mpjpe_mm(network(each[rows]).poses, truth).mean().item() for each in validation.clouds]


def classifier_accuracy(train: Frames, validation: Frames, steps: int) -> float:
    """The regressor's own reader of clouds, with one output: which version a window is."""
    reading = regressor(train)
    head = nn.Linear(reading.reader.width, 1)

    def logits(clouds: Tensor) -> Tensor:
        return head(reading.reader(*reading.input(clouds)).mean(1))[:, 0]

    def loss() -> Tensor:
        clouds, _, version = train.batch()
        return F.binary_cross_entropy_with_logits(logits(clouds), version.float())

    learn(nn.ModuleList([reading.reader, head]), loss, steps)
    real, simulated = (logits(each[validation.windows]) for each in validation.clouds)
    return torch.cat([real < 0, simulated > 0]).float().mean().item()


def strayed(fitted: dict[str, float], seed: int) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    return {name: rng.normal(value, 0.7 * SEARCH[name][1]) for name, value in fitted.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["classifier", "regressor", "real"])
    parser.add_argument("--fitted", type=Path, default=FITS / "first.json")
    parser.add_argument("--steps", type=int, default=1200)
    given = parser.parse_args()
    torch.manual_seed(0)
    fitted = json.loads(given.fitted.read_text())["values"]
    train, held_out = takes(given.data, "train"), takes(given.data, "validation")
    validation = Frames(held_out, twins(held_out, fitted, 0))
    if given.only in (None, "classifier"):
        both = Frames(train, twins(train, fitted, 1))
        accuracy = classifier_accuracy(both, validation, given.steps // 3)
        print(f"A classifier tells real from simulated windows: {accuracy:.1%} right", flush=True)
    if given.only in (None, "regressor"):
        draws = (twins(train, strayed(fitted, seed), seed) for seed in range(1, DRAWS + 1))
        real, simulated = regression_error_mm(Frames(*draws), validation, given.steps)
        print(f"Trained on simulated clouds: {real:.1f} mm on real, {simulated:.1f} on simulated")
    if given.only in (None, "real"):
        real, simulated = regression_error_mm(Frames(train), validation, given.steps)
        print(f"Trained on real clouds: {real:.1f} mm on real, {simulated:.1f} on simulated")


if __name__ == "__main__":
    main()
