"""Settings that format 1 kept elsewhere. Files and commands that name them still work."""

import copy
from collections.abc import Iterator
from fnmatch import fnmatchcase

from mmpred_models.refiners import diffusion
from mmpred_models.settings.defaults import keywords
from tasks.settings.layers import Change, Key

MOVED = {
    "forecasters.*.network.fusion.history_noise_m": ("history_noise_m", 1),
    "samplers.proposals.network.input_noise": ("history_noise_m", 0.2),
    "samplers.proposals.network.stray": ("stray", 1),
    "samplers.proposals.network.similar_m": ("similar_m", 1),
    "forecasters.*.network.diffusion.validation_steps": (None, 1),
}
"""Each one's name in its method's `augment`, and the factor between their units. Without a name it
is gone: a checkpoint is chosen with the method's `plan`."""


def implied_refiner(network: object) -> list[Change]:
    """Format 1 had one refiner, so its settings choose it where no `name` is given."""
    given = network.keys() if isinstance(network, dict) else set()
    if "name" in given or not given & keywords(diffusion.Refiner).keys():
        return []
    return [Change(("refine", "network", "name"), "diffusion", "the refiner's other settings")]


def with_moves(change: Change) -> Iterator[Change]:
    """The change without any moved setting, then a change for each of those."""
    holder, moved = {change.key[-1]: copy.deepcopy(change.value)}, []

    def search(block: dict[str, object], place: Key) -> None:
        for name, value in list(block.items()):
            key = (*place, str(name))
            if isinstance(value, dict):
                search(value, key)
            elif old := next((each for each in MOVED if fnmatchcase(".".join(key), each)), None):
                del block[name]
                new, factor = MOVED[old]
                value = factor * value if isinstance(value, int | float) else value
                moved.extend(
                    [Change((*key[:2], "augment", new), value, change.source)] if new else []
                )

    search(holder, change.key[:-1])
    yield from (change._replace(value=value) for value in holder.values())
    yield from moved
