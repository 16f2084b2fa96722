"""The paper's looks inside the model (Fig. 1b and 14)."""

import torch
from sklearn.manifold import TSNE
from torch import Tensor

from mmpred_models.core.clouds import crop_and_pad
from mmpred_models.core.dct import DCT
from mmpred_models.core.poses import without_pelvis
from mmpred_models.forecaster import Forecaster
from tasks.data.frames import Array
from tasks.scoring.cost import attention_maps


@torch.inference_mode()
def branch_histories(forecaster: Forecaster, radar: Tensor) -> dict[str, Tensor]:
    """Each branch's view of the history, (windows, frames, joints - 1, 3)."""
    spec, branches = forecaster.spec, forecaster.model.branches
    if branches is None:
        return {}
    evidence = branches(crop_and_pad(radar, spec.points, spec.crop_m))
    histories = {"TPR": without_pelvis(evidence.history)}
    if branches.fdm:
        histories["FDM"] = branches.fdm.dct.inverse(evidence.dominant)
    return histories


def dct_energy_mm(history: Tensor) -> Array:
    """(rows from 1, joints). Row 0 is the mean pose, which would drown the rest."""
    frames = history.shape[1]
    return 1000 * DCT(frames, frames)(history)[:, 1:].square().sum(-1).mean(0).sqrt().numpy()


def velocity_embedding(history: Tensor) -> Array:
    """t-SNE of each window's frame-to-frame joint steps, (windows, 2)."""
    steps = history.diff(dim=1).flatten(1).numpy()
    perplexity = min(30, (len(steps) - 1) / 3)
    return TSNE(perplexity=perplexity, init="random", max_iter=500, random_state=0).fit_transform(
        steps
    )


def joint_attention(forecaster: Forecaster, windows: Array) -> Array | None:
    """The S-Transformers' attention over all blocks and sampling steps; None if there are none."""
    with attention_maps(forecaster.model.forecaster, ".skeleton.") as maps:
        forecaster.predict(windows, samples=1)
    return torch.stack([each.mean((0, 1)) for each in maps]).mean(0).numpy() if maps else None
