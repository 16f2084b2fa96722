"""How fast a model forecasts, against the `paper` preset in the same run.

python -m benchmarks.latency data/model
"""

import sys
from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np
import torch
from torch import nn

from benchmarks.common import median_ms, params_for, simulated_clouds, timings_ms
from mmpred_models import Forecaster
from mmpred_models.clouds.cropping import crop_and_pad
from mmpred_models.clouds.windowing import pad
from mmpred_models.model import Model
from mmpred_models.spec import DataSpec
from tasks.reporting.terminal import print_table
from tasks.scoring.cost import counting_flops
from tasks.settings.layers import Overrides
from tasks.settings.variant import describe

SAMPLES = 10
BATCH = 512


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


def main(folder: str) -> None:
    ours, matrix = Forecaster.load(folder), torch.randn(1024, 1024)
    spec, clouds = ours.spec, simulated_clouds(BATCH + 20)
    frames = pad(clouds)[:, :64]
    windows = np.stack([frames[start : start + spec.radar_frames] for start in range(BATCH)])
    paper = untrained(spec, ["paper"], {})
    many_steps = {"forecasters.gst.sampler": None, "forecasters.gst.sampling.steps": 100}
    dense_spec = replace(spec, lead_in=3, history=8, future=16, points=5000)
    dense, dense_radar = untrained(dense_spec, [], {}), pad(simulated_clouds(11, 5600))[None]
    stream, feed = ours.stream(), cycle(clouds)
    for _ in range(spec.radar_frames):
        stream.push(next(feed))

    def one_forecast(forecaster: Forecaster) -> float:
        return median_ms(lambda: forecaster.predict(windows[:1], SAMPLES))

    pushes = timings_ms(lambda: stream.push(next(feed)), 5)
    results = {
        "paper preset, 100 steps": one_forecast(paper),
        "paper preset, 2 steps": one_forecast(
            untrained(spec, ["paper"], {"forecasters.gst.sampling.steps": 2})
        ),
        "default sizes, 100 steps": one_forecast(untrained(spec, [], many_steps)),
        "this model: predict": one_forecast(ours),
        "this model: stream.push, median": np.median(pushes),
        "this model: stream.push, p99": np.percentile(pushes, 99),
        f"this model: each of {BATCH} windows": median_ms(lambda: ours.predict(windows)) / BATCH,
        "this model: 1,000 futures": median_ms(lambda: ours.predict(windows[:1], 1000)),
        "this model: Forecaster.load": median_ms(lambda: Forecaster.load(folder)),
        "default sizes, 11 frames of 6,000 points": median_ms(lambda: dense.predict(dense_radar)),
    }
    product_ms = median_ms(lambda: matrix @ matrix)
    print(f"{torch.get_num_threads()} threads; a 1024 x 1024 product takes {product_ms:.1f} ms")
    baseline = results["paper preset, 100 steps"]
    rows = [[name, f"{ms:.2f}", f"{baseline / ms:.1f}"] for name, ms in results.items()]
    print_table([[f"One forecast of {SAMPLES} futures", "ms", "Times faster"], *rows])
    for name, forecaster in (("This model", ours), ("paper preset", paper)):
        print_table(module_rows(name, forecaster.model, torch.from_numpy(windows[:1])))


if __name__ == "__main__":
    main(sys.argv[1])
