"""How scoring's time grows: a tenth of a run's training windows, and then all of them.

In a finished run: python -m benchmarks.scoring
"""

import time

import pandas as pd
import torch

from mmpred_models import Forecaster
from mmpred_models.layers.memory import reuse_freed_memory
from tasks.evaluate import MODEL, Scorer, blind_futures
from tasks.reporting.terminal import print_table
from tasks.scoring.damage import Damage
from tasks.scoring.inputs import Inputs

SAMPLES, WARM_UP_WINDOWS = 10, 16


def main() -> None:
    reuse_freed_memory()
    inputs = Inputs(forecaster := Forecaster.load(MODEL))
    windows = pd.read_parquet("data/windows/windows.parquet")
    starts = torch.tensor(windows["row"][windows["split"] == "train"].to_numpy())
    usual = blind_futures(inputs, starts, SAMPLES)
    scorer = Scorer(forecaster, inputs, Damage(), usual, torch.zeros(3), SAMPLES, 0, None)
    scorer.score(starts[:WARM_UP_WINDOWS])
    seconds = {}
    for scored in (starts[::10], starts):
        started = time.process_time()
        scorer.score(scored)
        seconds[len(scored)] = time.process_time() - started
    least = min(seconds.values())
    rows = [[f"{count:,}", f"{each:.1f}", f"{each / least:.1f}"] for count, each in seconds.items()]
    print_table([["Windows", "Processor seconds", "Ratio"], *rows])


if __name__ == "__main__":
    main()
