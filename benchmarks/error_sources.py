"""Where a new person's error comes from: the ADE that is left once each cause is put right.

In a finished run with `left_out`: python -m benchmarks.error_sources
"""

import pandas as pd
import torch

from mmpred_models import Forecaster
from mmpred_models.core.poses import ade, bone_lengths, with_bone_lengths
from tasks.reporting.terminal import print_table
from tasks.scoring.inputs import Inputs


def main() -> None:
    inputs = Inputs(forecaster := Forecaster.load("data/model"))
    windows = pd.read_parquet("data/windows/windows.parquet").query("split == 'new_validation'")
    starts, skeleton = torch.tensor(windows["row"].to_numpy()), forecaster.spec.skeleton
    futures = torch.from_numpy(forecaster.predict(inputs.given(starts)).futures)
    _, truth = inputs.truth(starts)
    lengths = bone_lengths(truth, skeleton).mean((0, 1))
    size = lengths.sum() / bone_lengths(futures, skeleton).sum(-1)[..., None, None]
    corrected = {
        "Nothing": futures,
        "Body size": futures * size,
        "Every bone's length": with_bone_lengths(futures, lengths, skeleton),
        "Each window's mean pose": futures + (truth[:, None] - futures).mean(2, keepdim=True),
    }
    rows = [[name, f"{ade(each, truth).mean():.3f}"] for name, each in corrected.items()]
    print_table([["Taken from the labels", "ADE"], *rows])


if __name__ == "__main__":
    main()
