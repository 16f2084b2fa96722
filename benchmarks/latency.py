"""How fast models forecast, against the authors' release or the `paper` preset in the same run.

python -m benchmarks.latency MODEL... [--release CHECKOUT] [--modules]
"""

import argparse
import time
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from benchmarks.common import median_ms, params_for, simulated_clouds, timings_ms
from benchmarks.release import Release
from mmpred_models import Forecaster
from mmpred_models.clouds.cropping import crop_and_pad
from mmpred_models.clouds.windowing import pad
from mmpred_models.model import Model
from mmpred_models.spec import DataSpec
from mmpred_radar.arrays import Array
from tasks.reporting.terminal import print_table
from tasks.scoring.cost import counting_flops
from tasks.settings.layers import Overrides
from tasks.settings.variant import describe

SAMPLES = 10
BATCH = 512
STEPS, RELEASE_BATCH = 100, 8


def untrained(spec: DataSpec, presets: list[str], overrides: Overrides) -> Forecaster:
    """Speed does not depend on the weights."""
    return Forecaster(Model(describe(params_for("mars", presets, overrides), spec)))


def module_calls(model: Model, radar: torch.Tensor) -> dict[str, tuple[list[Any], Any]]:
    """Each step's modules, and a call that runs it."""
    spec, branches = model.spec, model.branches
    assert branches is not None
    clouds = crop_and_pad(radar, spec.points, spec.sensor)
    pose, refine, fdm = branches.pose, branches.refine, branches.fdm
    coarse, evidence, noise = (
        pose(clouds),
        branches(clouds),
        torch.randn(model.noise_shape(SAMPLES)),
    )
    return {
        "Crop and pad": ([nn.Identity()], lambda: crop_and_pad(radar, spec.points, spec.sensor)),
        "TPR regressor": ([pose], lambda: pose(clouds)),
        "TPR refiner": ([refine], lambda: refine and refine(coarse, clouds)),
        "FDM": ([fdm], lambda: fdm and fdm(clouds)),
        "Forecaster and sampler": (
            [model.forecaster, model.sampler],
            lambda: model.draw(evidence, noise),
        ),
    }


def module_rows(name: str, model: Model, radar: torch.Tensor) -> list[list[str]]:
    rows = [[name, "ms", "Parameters (M)", "GFLOPs"]]
    unpacked = Model(model.description).eval().requires_grad_(False)
    with torch.inference_mode():
        countable = module_calls(unpacked, radar)
        for label, (modules, call) in module_calls(model, radar).items():
            if not any(modules):
                continue
            with counting_flops() as counter:
                countable[label][1]()
            parameters = sum(each.numel() for each in nn.ModuleList(modules).parameters())
            figures = (
                f"{median_ms(call, 1):.2f}",
                f"{parameters / 1e6:.2f}",
                f"{counter.get_total_flops() / 1e9:.3f}",
            )
            rows.append([label, *figures])
    return rows


def windows_for(spec: DataSpec) -> Array:
    frames = pad(simulated_clouds(BATCH + spec.radar_frames))
    return np.stack([frames[start : start + spec.radar_frames] for start in range(BATCH)])


def model_times(name: str) -> dict[str, float]:
    """Milliseconds for each forecast."""
    ours, plain = Forecaster.load(name), Forecaster.load(name, graphs=False)
    windows, stream, feed = windows_for(ours.spec), ours.stream(), cycle(simulated_clouds(BATCH))
    for _ in range(ours.spec.radar_frames):
        stream.push(next(feed))
    pushes, each = timings_ms(lambda: stream.push(next(feed)), 3), cycle(windows[:, None])
    return {
        "predict": median_ms(lambda: ours.predict(next(each), SAMPLES), 3),
        "predict, in plain PyTorch": median_ms(lambda: plain.predict(next(each), SAMPLES)),
        "stream.push": float(np.median(pushes)),
        "stream.push, 99th percentile": float(np.percentile(pushes, 99)),
        f"each of {BATCH} windows": median_ms(lambda: ours.predict(windows)) / BATCH,
        "1,000 futures": median_ms(lambda: ours.predict(windows[:1], 1000), 1),
        "load, and a first forecast": median_ms(lambda: Forecaster.load(name).predict(windows[:1])),
    }


def design_times(spec: DataSpec, paper: Forecaster, window: Array) -> dict[str, float]:
    """What fewer steps and smaller networks each give, in plain PyTorch."""
    many_steps = {"forecasters.gst.sampler": None, "forecasters.gst.sampling.steps": STEPS}
    few = untrained(spec, ["paper"], {"forecasters.gst.sampling.steps": 2})
    small = untrained(spec, [], many_steps)
    dense = untrained(replace(spec, lead_in=3, history=8, future=16, points=5000), [], {})
    dense_radar = pad(simulated_clouds(11, 5600))[None]
    return {
        f"paper preset, {STEPS} steps": median_ms(lambda: paper.predict(window)),
        "paper preset, 2 steps": median_ms(lambda: few.predict(window), 1),
        f"default sizes, {STEPS} steps": median_ms(lambda: small.predict(window), 1),
        "default sizes, 11 frames of 5,600 points": median_ms(
            lambda: dense.predict(dense_radar), 1
        ),
    }


@torch.inference_mode()
def release_times(release: Release, paper: Model, window: Array) -> tuple[float, float]:
    """Of one forecast, and of each in a batch. It prints the like-for-like ratio."""
    assert paper.branches is not None
    evidence = paper.branches(paper.crop(torch.from_numpy(window), crowds=False))
    noise = torch.randn(paper.noise_shape(SAMPLES))
    theirs = median_ms(lambda: release.denoise(SAMPLES, STEPS))
    ours = median_ms(lambda: paper.draw(evidence, noise), 4)
    print(f"Like for like, {STEPS} steps: {theirs:.0f} ms against {ours:.0f}: {theirs / ours:.2f}")
    started = time.perf_counter()
    release.read(RELEASE_BATCH)
    release.denoise(RELEASE_BATCH * SAMPLES, STEPS)
    in_batch = 1000 * (time.perf_counter() - started) / RELEASE_BATCH
    return theirs + median_ms(lambda: release.read(1), 1), in_batch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--release", type=Path, help="a checkout of FanJunqiao/mmPred")
    parser.add_argument("--modules", action="store_true", help="also time each module")
    arguments = parser.parse_args()
    first, matrix = Forecaster.load(arguments.models[0]), torch.randn(1024, 1024)
    product_ms = median_ms(lambda: matrix @ matrix, 1)
    print(f"{torch.get_num_threads()} threads; a 1024 x 1024 product takes {product_ms:.1f} ms")
    paper, window = untrained(first.spec, ["paper"], {}), windows_for(first.spec)[:1]
    results = design_times(first.spec, paper, window)
    alone = in_batch = results[f"paper preset, {STEPS} steps"]
    if arguments.release:
        alone, in_batch = release_times(Release(arguments.release), paper.model, window)
        theirs = {"the release": alone, f"the release, each of {RELEASE_BATCH} windows": in_batch}
        results = theirs | results
    for name in arguments.models:
        results |= {f"{name}: {what}": ms for what, ms in model_times(name).items()}
    rows = [
        [name, f"{ms:.3f}", f"{(in_batch if 'each of' in name else alone) / ms:,.1f}"]
        for name, ms in results.items()
    ]
    print_table([[f"One forecast of {SAMPLES} futures", "ms", "Times faster"], *rows])
    if arguments.modules:
        for name, forecaster in ((arguments.models[0], first), ("paper preset", paper)):
            print_table(module_rows(name, forecaster.model, torch.from_numpy(window)))


if __name__ == "__main__":
    main()
