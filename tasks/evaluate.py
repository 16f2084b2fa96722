"""Stage: score the exported model on raw frames, through `Forecaster` as users call it."""

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from mmpred_models import metrics
from mmpred_models.forecaster import Forecast, Forecaster
from mmpred_models.layers.memory import reuse_freed_memory
from mmpred_radar.arrays import Array
from tasks.data.recordings import GROUPS
from tasks.data.splits import NEW
from tasks.runtime.stage import Stage, run_stage
from tasks.scoring import scores as scoring
from tasks.scoring.cost import cost
from tasks.scoring.damage import Damage
from tasks.scoring.inputs import Inputs
from tasks.scoring.provenance import PROVENANCE, Provenance
from tasks.training.hardware import pick_device

MODEL = Path("data/model")
WINDOWS_PER_SEED = 8
"""A call's windows share their noise. Many seeds keep one lucky draw from deciding the score."""
CLUSTERED_WINDOWS = 3000
HEADLINE = ("ade", "fde", "apd")
Keeper = Callable[[Forecast, Tensor, Tensor], None]
"""Is given each batch's forecast, with its true history and future."""


@dataclass(frozen=True)
class Scorer:
    forecaster: Forecaster
    inputs: Inputs
    damage: Damage
    usual: Tensor
    label_offset: Tensor
    samples: int
    seed: int
    keep: Keeper | None

    def _given(self, starts: Tensor, seed: int) -> Array:
        given, spec = self.inputs.given(starts), self.forecaster.spec
        if not self.damage.marks:
            return given
        rng, poses = np.random.default_rng(seed), self.inputs.poses
        return np.stack(
            [
                self.damage(window, poses[start : start + spec.radar_frames], spec.skeleton, rng)
                for window, start in zip(given, starts.tolist(), strict=True)
            ]
        )

    def _pelvises(self, starts: Tensor, forecast: Forecast) -> Tensor:
        """Supplied poses may have any origin, so a model of poses is judged from its start."""
        true = self.inputs.pelvises(starts)
        if self.forecaster.takes_radar:
            return true + self.label_offset
        now = self.forecaster.spec.history - 1
        return true - true[:, now, None] + torch.from_numpy(forecast.position[:, -1:])

    def score(self, starts: Tensor) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The metrics of each window, and the mean errors at each future frame."""
        spec, (histories, futures) = self.forecaster.spec, self.inputs.truth(starts)
        multimodal = metrics.Multimodal(histories[:, -1], futures)
        # Plain numbers: small tensors kept between large ones would stop the heap from shrinking.
        scores: dict[str, list[Any]] = defaultdict(list)
        errors: dict[str, list[Any]] = defaultdict(list)
        for index, batch in enumerate(torch.arange(len(starts)).split(WINDOWS_PER_SEED)):
            seed, history, future = self.seed * 2**32 + index, histories[batch], futures[batch]
            forecast = self.forecaster.predict(self._given(starts[batch], seed), self.samples, seed)
            if self.keep:
                self.keep(forecast, history, future)
            mmade, mmfde = multimodal(torch.from_numpy(forecast.futures), history[:, -1])
            scored = (
                scoring.accuracy(forecast, history, future)
                | {"mmade": mmade, "mmfde": mmfde}
                | scoring.realism(forecast, future, spec)
                | scoring.trust(forecast, future)
                | scoring.places(forecast, future, self._pelvises(starts[batch], forecast))
                | scoring.references(forecast, history, future, self.usual)
            )
            for name, values in scored.items():
                scores[name] += values.tolist()
            for name, values in scoring.horizon_errors(forecast, future).items():
                errors[name] += values.tolist()

        horizon = pd.DataFrame({name: np.mean(values, 0) for name, values in errors.items()})
        horizon.insert(0, "seconds", ((horizon.index + 1) * spec.period_s).round(4))
        return pd.DataFrame(scores), horizon


def breakdown(windows: pd.DataFrame, scores: pd.DataFrame) -> dict[str, Any]:
    return {
        group: {name: scoring.summary(part) for name, part in scores.groupby(windows[group])}
        for group in GROUPS
        if windows[group].notna().any()
    }


def blind_futures(inputs: Inputs, training: Tensor | None, samples: int) -> Tensor:
    """The same for every window. They never come from the windows that are scored."""
    if training is None:
        return torch.tensor(inputs.spec.source.mean_pose).expand(1, inputs.spec.future, -1, -1)
    clustered = training[:: len(training) // CLUSTERED_WINDOWS + 1]
    return scoring.usual_futures(inputs.truth(clustered)[1], samples)


def evaluate(
    stage: Stage, provenance: Provenance | None = None, keep: Keeper | None = None
) -> None:
    """Without `provenance`, the data is what the model was just trained on."""
    settings, samples = stage.settings["evaluation"], stage.settings["samples"]
    reuse_freed_memory()
    forecaster = Forecaster.load(MODEL, pick_device(stage.settings["device"]).type)
    inputs, damage = Inputs(forecaster), Damage(**settings["damage"])
    all_windows = pd.read_parquet("data/windows/windows.parquet")
    by_split = dict(list(all_windows.groupby("split")))
    starts = {split: torch.tensor(part["row"].to_numpy()) for split, part in by_split.items()}
    usual = blind_futures(inputs, starts.get("train"), samples)

    out, spec = stage.output(), forecaster.spec
    out.mkdir()
    provenance = provenance or Provenance(spec.dataset, spec.marks)
    offset = torch.from_numpy(inputs.label_offset(starts.get("train"), provenance.marks))
    seed = stage.settings["seed"]
    scorer = Scorer(forecaster, inputs, damage, usual, offset, samples, seed, keep)
    data = ", ".join(dict.fromkeys([provenance.dataset, *provenance.marks, *damage.marks]))
    overall: dict[str, Any] = {"dataset": data}
    tables, groups = [], {}
    # The last split is the one that is plotted: test before validation, what is new before both.
    wanted = [new + split for new in NEW for split in sorted(set(settings["splits"]))[::-1]]
    for split in filter(by_split.__contains__, wanted):
        windows = by_split[split].reset_index(drop=True)
        scores, horizon = scorer.score(starts[split])
        overall[split], groups[split] = scoring.summary(scores), breakdown(windows, scores)
        tables.append(windows.join(scores).assign(dataset=data))
        horizon.to_csv(out / "horizon.csv", index=False)
        ade, fde = overall[split]["ade"], overall[split]["fde"]
        stage.log(f"{data}, {split}: ADE {ade:.4f}, FDE {fde:.4f}")
    pd.concat(tables, ignore_index=True).to_parquet(out / "windows.parquet")
    (out / "breakdown.json").write_text(json.dumps(groups, indent=1))
    provenance = provenance.with_people(all_windows, split, spec.source.seen)
    (out / PROVENANCE).write_text(json.dumps(asdict(provenance)))
    costs = cost(MODEL, forecaster, inputs.given(starts[split][:1]), samples)
    (out / "cost.json").write_text(json.dumps(costs, indent=1))
    stage.output(1).write_text(json.dumps(overall | {"samples": samples}, indent=1) + "\n")
    # `dvc metrics show` gives each value a column, so it gets only as many as fit a terminal.
    headline = {"data": data, "split": split} | {name: overall[split][name] for name in HEADLINE}
    stage.output(2).write_text(json.dumps(headline))


if __name__ == "__main__":
    run_stage(evaluate)
