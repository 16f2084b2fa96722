"""The settings that a run uses, and where each came from.

The later wins: the code's defaults, the dataset's, what the user changed in params.yaml, presets,
and then a command's own layers.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from mmpred_models.errors import InputError
from mmpred_models.saving.folder import find_model
from mmpred_models.settings.annotations import Settings
from mmpred_models.settings.defaults import Schema, completed
from mmpred_models.settings.registry import find
from tasks.data.recordings import READERS
from tasks.runtime.workspace import PARAMS, project_of
from tasks.settings.inherited import inherited
from tasks.settings.layers import Change, Key, Layer, applied, changes_in, spelt_out
from tasks.settings.moved import implied_refiner, with_moves
from tasks.settings.named import Preset
from tasks.settings.params_file import users_changes
from tasks.settings.schema import whole_schema

ABSENT = object()


def _last(changes: Iterable[Change], name: str) -> Change | None:
    return next((each for each in reversed(list(changes)) if each.key == (name,)), None)


@dataclass(frozen=True)
class Resolution:
    project: Path
    schema: Schema
    written: list[Change]
    """In params.yaml. It is read once, so that an edit cannot split a study."""
    layers: tuple[Layer, ...]

    @classmethod
    def of(cls, project: Path, presets: Sequence[str] = (), *layers: Layer) -> Self:
        """`presets` follow those that the setting `preset` names."""
        written = users_changes(project) if (project / PARAMS).exists() else []
        chosen = _last([*written, *(each for one in layers for each in one.changes())], "preset")
        named = []
        if chosen and chosen.value:
            named = chosen.value if isinstance(chosen.value, list) else [chosen.value]
        loaded = [Preset.load(str(name), project).layer(name) for name in (*named, *presets)]
        return cls(project, whole_schema(), written, (*loaded, *layers))

    def plus(self, *layers: Layer) -> Self:
        return replace(self, layers=(*self.layers, *layers))

    @cached_property
    def dataset(self) -> str:
        layered = (change for layer in self.layers for change in layer.changes())
        if not (chosen := _last([*self.written, *layered], "dataset")):
            return self.schema["dataset"].default
        if str(chosen.value) not in (known := self.schema["datasets"].kind):
            raise InputError(
                f"{chosen.source}: there is no dataset {chosen.value!r}. There are: "
                + ", ".join(known)
            )
        return chosen.value

    @cached_property
    def changes(self) -> list[Change]:
        """Everything above the code's defaults, in order."""
        defaults, name = completed(self.schema, {}), self.dataset

        def in_order(*layers: Iterable[Change]) -> list[Change]:
            single = (change for layer in layers for change in spelt_out(layer, defaults))
            return [each for change in single for each in with_moves(change)]

        chosen = in_order(self.written, *(layer.changes(name) for layer in self.layers))
        reader, asked = find(READERS, name), applied(chosen)
        given = lookup(asked, ("datasets", name))
        benchmark = reader.benchmark_for(given if isinstance(given, dict) else {})
        beneath = [changes_in(benchmark, f"dataset {name}")]
        if asked.get("dataset_defaults", True):
            beneath.append(changes_in(reader.tuning, f"dataset {name}"))
            if isinstance(added := lookup(asked, ("datasets", name, "defaults")), dict):
                beneath.append(changes_in(added, f"datasets.{name}.defaults"))
        if isinstance(initial := asked.get("init_from"), str):
            folder = find_model(initial, project_of(self.project))
            beneath.append(changes_in(inherited(folder), "init_from"))
        changes = [*in_order(*beneath), *chosen]
        return changes + implied_refiner(lookup(applied(changes), ("refine", "network")))

    @cached_property
    def values(self) -> Settings:
        """Every setting. They are not yet checked."""
        return completed(self.schema, applied(self.changes))

    def sources(self, key: Key) -> list[str]:
        """Who set the value at `key`, or the values in the block there."""
        found: list[str] = []
        for change in self.changes:
            if change.key == key[: len(change.key)]:
                # A block that is replaced whole takes the default of whatever it leaves out.
                stated = lookup(change.value, key[len(change.key) :], ABSENT) is not ABSENT
                found = [change.source] if stated else []
            elif change.key[: len(key)] == key:
                found.append(change.source)
        return list(dict.fromkeys(found))


def lookup(settings: Any, key: Key, otherwise: Any = None) -> Any:
    for name in key:
        if not isinstance(settings, dict) or name not in settings:
            return otherwise
        settings = settings[name]
    return settings
