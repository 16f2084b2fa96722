"""Stage: score the exported model on raw frames, through `Forecaster` as users call it."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from mmpred_models import metrics
from mmpred_models.core.poses import distances, from_pelvis
from mmpred_models.core.settings import Between
from mmpred_models.core.skeleton import Skeleton
from mmpred_models.forecaster import MAX_SAMPLES, Forecast, Forecaster
from tasks.data.frames import FrameTable
from tasks.data.recordings import GROUPS
from tasks.runtime.stage import Stage, run_stage
from tasks.training.hardware import pick_device

WINDOWS_PER_SEED = 8
"""A call's windows share their noise. Many seeds keep one lucky draw from deciding the score."""


@dataclass(frozen=True, kw_only=True)
class EvaluationSettings:
    samples: Annotated[int, Between(1, MAX_SAMPLES)]
    splits: list[Literal["validation", "test"]]


def window_scores(
    forecast: Forecast, history: Tensor, future: Tensor, skeleton: Skeleton
) -> dict[str, Tensor]:
    futures, estimated = torch.from_numpy(forecast.futures), torch.from_numpy(forecast.history)
    mean, held = futures.mean(1, keepdim=True), estimated[:, None, -1:]
    return {
        "ade": metrics.ade(futures, future),
        "fde": metrics.fde(futures, future),
        "apd": metrics.apd(futures),
        "limb_error": metrics.limb_error(futures, future, skeleton),
        "limb_jitter": metrics.limb_jitter(futures, skeleton),
        "mean_ade": metrics.ade(mean, future),
        "history_mpjpe_mm": metrics.mpjpe_mm(estimated, history),
        "future_mpjpe_mm": metrics.mpjpe_mm(mean[:, 0], future),
        "repeat_ade": metrics.ade(held, future),
        "repeat_fde": metrics.fde(held, future),
        "repeat_true_ade": metrics.ade(history[:, None, -1:], future),
        "repeat_true_fde": metrics.fde(history[:, None, -1:], future),
    }


def horizon_errors(forecast: Forecast, future: Tensor) -> dict[str, Tensor]:
    """Each is (windows, future frames)."""
    futures, estimated = torch.from_numpy(forecast.futures), torch.from_numpy(forecast.history)
    errors = distances(futures, future)
    return {
        "best_sample": errors[torch.arange(len(errors)), errors.mean(2).argmin(1)],
        "mean_of_samples": distances(futures.mean(1, keepdim=True), future)[:, 0],
        "repeat_last_pose": distances(estimated[:, None, -1:], future)[:, 0],
    }


def score(
    forecaster: Forecaster, frames: FrameTable, starts: Tensor, samples: int, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The metrics of each window, and the mean errors at each future frame."""
    spec = forecaster.spec
    rows = starts[:, None] + spec.lead_in + torch.arange(spec.history + spec.future)
    poses = from_pelvis(torch.from_numpy(frames.poses())[rows])
    history, future = poses.split([spec.history, spec.future], 1)
    # Plain numbers: small tensors kept between large ones would stop the heap from shrinking.
    scores: dict[str, list[Any]] = defaultdict(list)
    errors: dict[str, list[Any]] = defaultdict(list)
    for index, batch in enumerate(torch.arange(len(starts)).split(WINDOWS_PER_SEED)):
        radar = frames.windows(starts[batch].tolist(), spec.radar_frames)
        forecast = forecaster.predict(radar, samples, seed * 2**32 + index)
        mmade, mmfde = metrics.multimodal(
            torch.from_numpy(forecast.futures), history[batch, -1], history[:, -1], future
        )
        scored = window_scores(forecast, history[batch], future[batch], spec.skeleton)
        for name, values in (scored | {"mmade": mmade, "mmfde": mmfde}).items():
            scores[name] += values.tolist()
        for name, values in horizon_errors(forecast, future[batch]).items():
            errors[name] += values.tolist()

    horizon = pd.DataFrame({name: np.mean(values, 0) for name, values in errors.items()})
    horizon.insert(0, "seconds", ((horizon.index + 1) * spec.period_s).round(4))
    return pd.DataFrame(scores), horizon


def summary(scores: pd.DataFrame) -> dict[str, Any]:
    return {"windows": len(scores), **scores.mean(skipna=False).round(5).to_dict()}


def breakdown(windows: pd.DataFrame, scores: pd.DataFrame) -> dict[str, Any]:
    return {
        group: {name: summary(part) for name, part in scores.groupby(windows[group])}
        for group in GROUPS
        if windows[group].notna().any()
    }


def evaluate(stage: Stage) -> None:
    settings = EvaluationSettings(**stage.setting("evaluation"))
    forecaster = Forecaster.load("data/model", pick_device(stage.setting("device")).type)
    frames = FrameTable(Path("data/ingested/frames"))
    all_windows = pd.read_parquet("data/windows/windows.parquet")
    out, spec = stage.output(), forecaster.spec
    out.mkdir()
    overall: dict[str, Any] = {"dataset": ", ".join(dict.fromkeys([spec.dataset, *spec.marks]))}
    tables, groups = [], {}
    # Test comes last, so where it is scored its errors are the ones plotted.
    for split in sorted(set(settings.splits), reverse=True):
        windows = all_windows[all_windows["split"] == split].reset_index(drop=True)
        starts = torch.tensor(windows["row"].to_numpy())
        scores, horizon = score(forecaster, frames, starts, settings.samples, stage.setting("seed"))
        overall[split], groups[split] = summary(scores), breakdown(windows, scores)
        tables.append(windows.join(scores).assign(dataset=overall["dataset"]))
        horizon.to_csv(out / "horizon.csv", index=False)
        ade, fde = overall[split]["ade"], overall[split]["fde"]
        stage.log(f"{overall['dataset']}, {split}: ADE {ade:.4f}, FDE {fde:.4f}")
    pd.concat(tables, ignore_index=True).to_parquet(out / "windows.parquet")
    (out / "breakdown.json").write_text(json.dumps(groups, indent=1))
    stage.output(1).write_text(json.dumps(overall | {"samples": settings.samples}, indent=1) + "\n")


if __name__ == "__main__":
    run_stage(evaluate)
