"""What a model costs to train and to run, and how sharply it attends."""

import json
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from mmpred_models.forecaster import Forecaster
from mmpred_models.layers.transformer import Attention
from mmpred_models.model import Model
from mmpred_models.saving.description import PARTS
from mmpred_radar.arrays import Array

EFFORT = Path("data/effort")
TIMED_SECONDS = 0.3
TIMED_CALLS = 3


@contextmanager
def attention_maps(network: nn.Module, within: str = "") -> Iterator[list[Tensor]]:
    """Collects the (batch, heads, n, n) weights of the layers with `within` in their name."""
    maps: list[Tensor] = []
    hooks = [
        module.register_forward_pre_hook(lambda layer, given: maps.append(layer.weights(given[0])))
        for name, module in network.named_modules()
        if isinstance(module, Attention) and within in name
    ]
    try:
        yield maps
    finally:
        for hook in hooks:
            hook.remove()


@contextmanager
def counting_flops() -> Iterator[FlopCounterMode]:
    """Packed weights and the fused attention kernel do not report their operations."""
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        yield counter


def _latency_ms(forecaster: Forecaster, window: Array, samples: int) -> float:
    timings: list[float] = []
    forecaster.predict(window, samples)  # The first call prepares the graphs.
    while len(timings) < TIMED_CALLS or sum(timings) < TIMED_SECONDS:
        started = time.perf_counter()
        forecaster.predict(window, samples)
        timings.append(time.perf_counter() - started)
    return 1000 * statistics.median(timings)


def _training_seconds() -> dict[str, float]:
    """Nothing for a model that was trained elsewhere."""
    if not EFFORT.exists():
        return {}
    seconds = {
        part: json.loads((EFFORT / f"{part}.json").read_bytes())["seconds"] for part in PARTS
    }
    return {
        "radar_training_s": seconds["pose"] + seconds["refine"] + seconds["fdm"],
        "training_s": seconds["forecaster"] + seconds["sampler"],
        "total_training_s": sum(seconds.values()),
    }


def cost(folder: Path, forecaster: Forecaster, window: Array, samples: int) -> dict[str, float]:
    """Of one forecast from `window`, which is a batch of one."""
    model = Model.load(folder)
    with torch.no_grad(), counting_flops() as counter:
        model(torch.from_numpy(window).float(), torch.from_numpy(forecaster.noise(samples, 0)))
    parameters = sum(each.numel() for each in model.parameters())
    with attention_maps(model.forecaster) as maps:
        Forecaster(model).predict(window, samples)
    entropies = [float(torch.special.entr(each).sum(-1).mean()) for each in maps]
    costs = {
        "parameters_m": parameters / 1e6,
        "gflops": counter.get_total_flops() / 1e9,
        "latency_ms": _latency_ms(forecaster, window, samples),
    } | _training_seconds()
    return costs | ({"attention_entropy": statistics.fmean(entropies)} if entropies else {})
