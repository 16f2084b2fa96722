"""Stage: one self-contained HTML page of metrics, animated forecasts and diagnostic figures."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from matplotlib.figure import Figure

from mmpred_models.core.poses import without_pelvis
from mmpred_models.forecaster import Forecaster
from tasks.reporting import diagnostics, figures
from tasks.reporting.labels import (
    COSTS,
    METRICS,
    SPLIT_NAMES,
    TRAINED_PARTS,
    formatted,
    scored_splits,
)
from tasks.reporting.pages import render, scene
from tasks.runtime.stage import Stage, run_stage
from tasks.scoring.inputs import Inputs

EVALUATION = Path("data/evaluation")
EXAMPLES = {"A good window": 0.1, "The median window": 0.5, "A poor window": 0.9}
DIAGNOSTIC_WINDOWS = 300
DIAGNOSTIC_BATCH = 10
ATTENTION_WINDOWS = 20
TSNE_FEWEST_WINDOWS = 10


def examples(
    forecaster: Forecaster, inputs: Inputs, windows: pd.DataFrame, samples: int
) -> Iterator[dict[str, Any]]:
    spec, ranked, poses = forecaster.spec, windows.sort_values("ade"), inputs.poses
    for title, quantile in EXAMPLES.items():
        window = ranked.iloc[int(quantile * len(ranked))]
        forecast = forecaster.predict(inputs.given(torch.tensor([window.row])), samples)
        scenes = []
        for step in range(1 - spec.history, spec.future + 1):
            row = window.row + spec.radar_frames - 1 + step
            pelvis, label = poses[row, 0], f"{step * spec.period_s:+.1f} s"
            if step <= 0:
                cloud = inputs.frames.cloud(row)[:, :3] - pelvis
                shown = {"cloud": cloud, "estimate": forecast.history[0, step - 1]}
            else:
                shown = {
                    "futures": forecast.futures[0, :, step - 1],
                    "weights": forecast.weights[0],
                }
            scenes.append(
                scene(", ".join([label, *spec.marks]), truth=poses[row] - pelvis, **shown)
            )
        where = f"{window.recording}, frame {window.frame}"
        yield {"caption": f"{title} (ADE {window.ade:.3f}): {where}", "scenes": scenes}


def diagnostic_charts(
    forecaster: Forecaster, inputs: Inputs, windows: pd.DataFrame
) -> Iterator[tuple[str, str, Figure]]:
    spec = forecaster.spec
    joints = [name.replace("_", " ") for name in spec.skeleton.joints[1:]]
    windows = windows.iloc[:: len(windows) // DIAGNOSTIC_WINDOWS + 1]
    starts = torch.tensor(windows["row"].to_numpy())
    batches = []
    for batch in starts.split(DIAGNOSTIC_BATCH):
        given = torch.from_numpy(inputs.given(batch))
        batches.append(diagnostics.branch_histories(forecaster, given))
    histories = {name: torch.cat([batch[name] for batch in batches]) for name in batches[0]}
    histories["Truth"] = without_pelvis(inputs.truth(starts)[0])

    if spec.history > 1:
        energy = {name: diagnostics.dct_energy_mm(motion) for name, motion in histories.items()}
        note = "Row 1 is steady motion. Energy in higher rows beyond the truth's is jitter."
        yield "DCT energy of the history", note, figures.dct_energy(energy, joints)
    few = starts[:: len(starts) // ATTENTION_WINDOWS + 1]
    if (weights := diagnostics.joint_attention(forecaster, inputs.given(few))) is not None:
        note = f"How much each joint (row) draws on each other joint, over {len(few)} windows."
        yield "GST's joint attention", note, figures.attention(weights, joints)
    if spec.history > 1 and len(windows) >= TSNE_FEWEST_WINDOWS:
        group = next(
            name for name in ("action", "subject", "recording") if windows[name].notna().all()
        )
        places = {
            name: diagnostics.velocity_embedding(motion) for name, motion in histories.items()
        }
        note = f"One dot per window, coloured by {group}."
        yield "t-SNE of the history's velocities", note, figures.embeddings(places, windows[group])


def report(stage: Stage) -> None:
    metrics = json.loads(Path("metrics.json").read_bytes())
    splits = scored_splits(metrics)
    windows = pd.read_parquet(EVALUATION / "windows.parquet", filters=[("split", "=", splits[-1])])
    inputs = Inputs(forecaster := Forecaster.load("data/model"))
    curves = {part: pd.read_csv(f"data/{part}/curve.csv") for part in TRAINED_PARTS}
    charts = [
        (
            "Error against horizon",
            f"The mean over the split “{SPLIT_NAMES[splits[-1]]}”.",
            figures.horizon(pd.read_csv(EVALUATION / "horizon.csv")),
        ),
        *diagnostic_charts(forecaster, inputs, windows),
        (
            "Training",
            "Validation error by epoch. Each network's best checkpoint is kept.",
            figures.curves({part: curve for part, curve in curves.items() if len(curve)}),
        ),
    ]
    page = render(
        "report.html",
        title=f"mmpred on {metrics['dataset']}",
        marks=forecaster.spec.marks,
        spec=forecaster.spec,
        metrics=metrics,
        splits=splits,
        split=splits[-1],
        split_names=SPLIT_NAMES,
        radar=forecaster.takes_radar,
        labels=METRICS,
        cost=json.loads((EVALUATION / "cost.json").read_bytes()),
        cost_labels=COSTS,
        formatted=formatted,
        breakdown=json.loads((EVALUATION / "breakdown.json").read_bytes())[splits[-1]],
        examples=list(examples(forecaster, inputs, windows, metrics["samples"])),
        charts=[
            {"title": title, "note": note, "url": figures.data_url(figure)}
            for title, note, figure in charts
        ],
        data_summary={
            name: count
            for stage_output in ("ingested", "windows")
            for name, count in json.loads(
                Path("data", stage_output, "summary.json").read_bytes()
            ).items()
        },
    )
    stage.output().write_text(page, encoding="utf-8")


if __name__ == "__main__":
    run_stage(report)
