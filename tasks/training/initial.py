"""The model that fine-tuning starts from. `manifest` copies it in, so DVC sees its content."""

from pathlib import Path

from torch import Tensor, nn

from mmpred_models.saving.storage import WEIGHTS, read_description, read_tensors
from mmpred_models.spec import DataSpec
from tasks.training.phases import Phases

INITIAL, PRETRAINED = Path("data/initial"), Path("data/pretrained")


def initial_spec() -> DataSpec | None:
    description = read_description(INITIAL)
    return description and DataSpec.from_dict(description["spec"])


def load_saved_part(network: nn.Module, weights: dict[str, Tensor]) -> None:
    """A saved model lacks the layers that only training uses, so those start afresh."""
    prefixes = tuple(f"{name}." for name in getattr(network, "training_only", ()))
    fresh = {name: each for name, each in network.state_dict().items() if name.startswith(prefixes)}
    network.load_state_dict(fresh | weights)


def load_pretrained_weights(part: str, network: nn.Module) -> bool:
    """Whether there were any."""
    if not (PRETRAINED / part).exists() or not read_description(PRETRAINED / part):
        return False
    network.load_state_dict(read_tensors(PRETRAINED / part / WEIGHTS))
    return True


def load_initial_weights(part: str, network: nn.Module) -> bool:
    """Whether there were any. `manifest` has checked that they fit."""
    description = read_description(INITIAL)
    if not description or not description[part] or getattr(network, "starts_afresh", False):
        return False
    if isinstance(network, Phases):
        if network.forecaster:  # As it was tuned, not as the first phase has now left it.
            load_initial_weights("forecaster", network.forecaster)
        return load_initial_weights(part, network.sampler)
    prefixes = (f"{part}.", f"branches.{part}.")
    weights = read_tensors(INITIAL / WEIGHTS)
    own = {
        name.split(f"{part}.", 1)[1]: weights[name] for name in weights if name.startswith(prefixes)
    }
    load_saved_part(network, own)
    return True
