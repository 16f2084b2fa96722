"""The paper's looks inside the model (Fig. 1b and 14)."""

from collections.abc import Iterator

import pandas as pd
import torch
from matplotlib.figure import Figure
from sklearn.manifold import TSNE
from torch import Tensor

from mmpred_models.body.poses import without_pelvis
from mmpred_models.clouds.cropping import crop_and_pad
from mmpred_models.forecaster import Forecaster
from mmpred_models.layers.dct import DCT
from mmpred_radar.arrays import Array
from tasks.reporting import figures
from tasks.scoring.cost import attention_maps
from tasks.scoring.inputs import Inputs

DIAGNOSTIC_WINDOWS = 300
DIAGNOSTIC_BATCH = 10
ATTENTION_WINDOWS = 20
TSNE_FEWEST_WINDOWS = 10


@torch.inference_mode()
def branch_histories(forecaster: Forecaster, radar: Tensor) -> dict[str, Tensor]:
    """Each branch's view of the history, (windows, frames, joints - 1, 3)."""
    spec, branches = forecaster.spec, forecaster.model.branches
    if branches is None:
        return {}
    evidence = branches(crop_and_pad(radar, spec.points, spec.sensor))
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
        Forecaster(forecaster.model).predict(windows, samples=1)
    return torch.stack([each.mean((0, 1)) for each in maps]).mean(0).numpy() if maps else None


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
        batches.append(branch_histories(forecaster, given))
    histories = {name: torch.cat([batch[name] for batch in batches]) for name in batches[0]}
    histories["Truth"] = without_pelvis(inputs.truth(starts)[0])

    if spec.history > 1:
        energy = {name: dct_energy_mm(motion) for name, motion in histories.items()}
        note = "Row 1 is steady motion. Energy in higher rows beyond the truth's is jitter."
        yield "DCT energy of the history", note, figures.dct_energy(energy, joints)
    few = starts[:: len(starts) // ATTENTION_WINDOWS + 1]
    if (weights := joint_attention(forecaster, inputs.given(few))) is not None:
        note = f"How much each joint (row) draws on each other joint, over {len(few)} windows."
        yield "GST's joint attention", note, figures.attention(weights, joints)
    if spec.history > 1 and len(windows) >= TSNE_FEWEST_WINDOWS:
        group = next(
            name for name in ("action", "subject", "recording") if windows[name].notna().all()
        )
        places = {name: velocity_embedding(motion) for name, motion in histories.items()}
        note = f"One dot per window, coloured by {group}."
        yield "t-SNE of the history's velocities", note, figures.embeddings(places, windows[group])
