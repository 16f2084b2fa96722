"""The radar commands from start to finish, on short and long inputs, and a long live session.

python -m benchmarks.commands MODEL [--long]

`--long` adds ten hours of capture, `mmpred export` and the live session.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
from pyarrow import csv

from benchmarks.common import ENVIRONMENT, cost_of, print_costs, simulated_clouds
from mmpred_models.clouds.points import POINT_COLUMNS
from mmpred_models.saving.folder import find_model
from tasks.reporting.terminal import print_table

MINUTE = 600
"""Frames."""
TAKE_FRAMES = 3000
LIVE_FRAMES, LIVE_SPEED, LIVE_PARTS = 20_000, 30, 4


def simulated_take() -> pd.DataFrame:
    clouds = simulated_clouds(TAKE_FRAMES)
    table = pd.DataFrame(np.concatenate(clouds), columns=list(POINT_COLUMNS)).round(4)
    table.insert(0, "frame", np.repeat(np.arange(TAKE_FRAMES), [len(cloud) for cloud in clouds]))
    return table


def write_capture(path: Path, take: pd.DataFrame, frames: int) -> Path:
    """The take, again and again."""
    with csv.CSVWriter(path, pa.Schema.from_pandas(take, False)) as writer:
        for start in range(0, frames, TAKE_FRAMES):
            part = take.assign(frame=take["frame"] + start).query(f"frame < {frames}")
            writer.write_table(pa.Table.from_pandas(part, preserve_index=False))
    return path


def live_forecasts(model: Path, capture: Path, speed: float) -> Iterator[dict[str, Any]]:
    """Each forecast's line up to its arrays, with the megabytes that were then in use."""
    command = ["mmpred", "live", str(model), str(capture), "--rate=10", f"--speed={speed}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=ENVIRONMENT) as live:
        process = psutil.Process(live.pid)
        try:
            for line in live.stdout or ():
                if line.startswith(b'{"event":"forecast"'):
                    head = json.loads(line[: line.index(b',"weights"')] + b"}")
                    yield head | {"mb": process.memory_info().rss / 2**20}
        finally:
            live.kill()


def first_forecast_s(model: Path, capture: Path, speed: float) -> float:
    started = time.monotonic()
    with closing(live_forecasts(model, capture, speed)) as forecasts:  # type: ignore[type-var]
        next(forecasts)
        return time.monotonic() - started


def live_rows(model: Path, capture: Path) -> list[list[str]]:
    table = pd.DataFrame(live_forecasts(model, capture, LIVE_SPEED))
    size = LIVE_FRAMES // LIVE_PARTS
    return [["mmpred live: frames", "Forecasts", "Median delay (ms)", "p99 (ms)", "MB"]] + [
        [f"from {start * size}", str(len(part))]
        + [f"{x:.1f}" for x in (*part["delay_ms"].quantile([0.5, 0.99]), part["mb"].median())]
        for start, part in table.groupby(table["frame"] // size)
    ]


def main(model: Path, folder: Path, long: bool) -> None:
    take = simulated_take()

    def capture(frames: int) -> Path:
        return write_capture(folder / f"{frames}.csv", take, frames)

    second, minute, hour = capture(10), capture(MINUTE), capture(60 * MINUTE)
    predict: list[str | Path] = ["mmpred", "predict", model, "--rate", "10"]
    thinned = "--every", "1", "--likeliest", "1"
    commands: dict[str, list[str | Path]] = {
        "mmpred --help": ["mmpred", "--help"],
        "mmpred inspect, 1 minute": ["mmpred", "inspect", minute, "--json", "--rate", "10"],
        "mmpred predict, 1 second": [*predict, second],
        "mmpred predict, 1 minute": [*predict, minute],
        "mmpred predict, 1 minute, with a GIF": [*predict, minute, "--animate", "minute.gif"],
        "mmpred predict, 1 hour": [*predict, hour, "-o", "hour.parquet"],
        "mmpred predict, 1 hour, thinned": [*predict, hour, *thinned, "-o", "thinned.parquet"],
    }
    if long:
        commands["mmpred predict, 10 hours, thinned"] = [*predict, capture(600 * MINUTE), *thinned]
        commands["mmpred export"] = ["mmpred", "export", model, "-o", "model.onnx"]
    print_costs({name: cost_of(*command, cwd=folder) for name, command in commands.items()})
    for name in ("hour", "thinned"):
        print(f"{name}.parquet has {(folder / f'{name}.parquet').stat().st_size / 1e6:.1f} MB")
    firsts = [
        [name, *(f"{first_forecast_s(model, path, speed):.2f}" for speed in (1, 1000))]
        for name, path in (("1 minute", minute), ("1 hour", hour))
    ]
    print_table(
        [["mmpred live: first forecast", "At the radar's pace (s)", "At once (s)"], *firsts]
    )
    if long:
        print_table(live_rows(model, capture(LIVE_FRAMES)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--long", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(find_model(arguments.model).resolve(), Path(scratch), arguments.long)
