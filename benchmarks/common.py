"""What the benchmarks share."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mmpred_models.clouds.windowing import Cloud
from mmpred_models.settings.annotations import Settings
from mmpred_radar.simulator.movements import Person
from mmpred_radar.simulator.radar import Radar
from tasks.reporting.terminal import print_table
from tasks.settings.layers import Layer, Overrides
from tasks.settings.resolution import Resolution
from tasks.settings.variant import standing_alone

ROOT = Path(__file__).parents[1]
ENVIRONMENT = os.environ | {
    "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
    "DVC_NO_ANALYTICS": "1",
}


def timings_ms(work: Callable[[], object], seconds: float = 2.0, fewest: int = 3) -> list[float]:
    work()
    timings, deadline = list[float](), time.monotonic() + seconds
    while len(timings) < fewest or time.monotonic() < deadline:
        started = time.perf_counter()
        work()
        timings.append(1000 * (time.perf_counter() - started))
    return timings


def median_ms(work: Callable[[], object], seconds: float = 2.0) -> float:
    return statistics.median(timings_ms(work, seconds))


def simulated_clouds(frames: int, points: int = 60) -> list[Cloud]:
    rng = np.random.default_rng(1)
    poses = Person.random(rng).perform("march", frames, 0.1, rng)
    clouds = Radar().observe(poses, 0.1, rng)
    # Repeated with a little jitter, so that any density can be timed.
    return [
        rng.normal(np.resize(cloud, (points, 5)), (0.01, 0.01, 0.01, 0, 0)) if len(cloud) else cloud
        for cloud in clouds
    ]


class Cost(NamedTuple):
    seconds: float
    peak_mb: float


def cost_of(*command: str | Path, cwd: Path) -> Cost:
    """The memory is the most that the command, or any one of its children, held."""
    # A child's peak starts at its parent's size, so a small process stands between.
    measure = (
        "import resource, subprocess, sys, time; started = time.monotonic();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    arguments = [sys.executable, "-S", "-c", measure, *command]
    seconds, peak_kb = subprocess.check_output(arguments, cwd=cwd, env=ENVIRONMENT).split()
    return Cost(float(seconds), float(peak_kb) / 1024)


def print_costs(costs: dict[str, Cost]) -> None:
    """Beside the cost of importing PyTorch, for scale."""
    unit = cost_of("python", "-c", "import torch", cwd=ROOT)
    rows = [
        [name, f"{seconds:.2f}", f"{seconds / unit.seconds:.1f}", f"{mb:.0f}"]
        for name, (seconds, mb) in ({"python -c 'import torch'": unit} | costs).items()
    ]
    print_table([["Command", "s", "Times the first", "MB"], *rows])


def params_for(dataset: str, presets: Sequence[str], overrides: Overrides) -> Settings:
    """Outside any project, so that the checkout's params.yaml has no say."""
    layer = Layer("the benchmark", {"dataset": dataset} | overrides)
    return standing_alone(Resolution.of(Path(__file__).parent, presets, layer).values)
