"""A network on disk: a folder with a JSON description and safetensors weights. No pickles."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save
from torch import Tensor, nn

from mmpred_models.errors import InputError
from mmpred_models.saving.folder import DESCRIPTION, WEIGHTS, checksum, read_arrays
from mmpred_models.saving.folder import read_description as read_description


def write_tensors(path: Path, tensors: dict[str, Tensor]) -> None:
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    path.write_bytes(save(tensors, checksum({name: x.numpy() for name, x in tensors.items()})))


def read_tensors(path: Path) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array) for name, array in read_arrays(path).items()}


def write_network(folder: Path, description: Any, network: nn.Module | None) -> None:
    """With no network, the description alone marks a part that this variant leaves out."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / DESCRIPTION).write_text(json.dumps(description, indent=1) + "\n")
    if network is not None:
        write_tensors(folder / WEIGHTS, network.state_dict())


def read_weights(folder: Path, network: nn.Module) -> None:
    load_weights(folder, network, read_tensors(folder / WEIGHTS))


def load_weights(folder: Path, network: nn.Module, weights: dict[str, Tensor]) -> None:
    try:
        network.load_state_dict(weights)
    except RuntimeError as error:
        raise InputError(f"{folder / WEIGHTS} does not fit {DESCRIPTION}: {error}") from error
    network.eval().requires_grad_(False)
