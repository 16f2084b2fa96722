"""Overrides, and their named sets: presets and studies. All three are data."""

import copy
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from ruamel.yaml import YAML, YAMLError

from mmpred_models.core.errors import InputError
from mmpred_models.core.settings import Settings
from tasks.runtime.workspace import read_yaml

NAME = r"^[A-Za-z0-9][\w.-]{0,99}$"
"""Names become folders and table cells."""

Overrides = dict[str, Any]
"""Values by dotted key."""


def parse_overrides(texts: Iterable[str]) -> Overrides:
    overrides = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"the override {text!r} is not of the form key=value")
        try:
            overrides[key.strip()] = YAML(typ="safe").load(value)
        except YAMLError as error:
            raise InputError(f"the value in the override {text!r} is not YAML: {error}") from error
    return overrides


def overridden(params: Settings, overrides: Overrides) -> Settings:
    """A copy with each value replaced whole. A misspelt key is added, for validation to name."""
    params = copy.deepcopy(params)
    for key, value in overrides.items():
        *path, last = key.split(".")
        block = params
        for name in path:
            block = block.setdefault(name, {})
            if not isinstance(block, dict):
                raise InputError(f"cannot set {key}: {name} is a value, not a block of settings")
        block[last] = copy.deepcopy(value)
    return params


class Named(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    description: str
    set: Overrides = {}

    @classmethod
    def folder(cls) -> Path:
        return Path(__file__).parent / {"Preset": "presets", "Study": "studies"}[cls.__name__]

    @classmethod
    def built_in(cls) -> list[str]:
        return sorted(path.stem for path in cls.folder().glob("*.yaml"))

    @classmethod
    def load(cls, name: str) -> Self:
        """A built-in one, or the user's own YAML file."""
        path = cls.folder() / f"{name}.yaml" if name in cls.built_in() else Path(name)
        if not path.is_file():
            raise InputError(
                f"there is no {cls.__name__.lower()} {name!r}. Give a YAML file, or one of: "
                + ", ".join(cls.built_in())
            )
        try:
            return cls.model_validate(read_yaml(path))
        except ValidationError as error:
            problem = error.errors()[0]
            where = ".".join(map(str, problem["loc"]))
            raise InputError(f"{path}: {where}: {problem['msg']}") from error


class Preset(Named):
    by_dataset: dict[str, Overrides] = {}


class Study(Named):
    variants: Annotated[dict[Annotated[str, Field(pattern=NAME)], Overrides], Field(min_length=1)]


def settings_for(
    project: Path, dataset: str | None, presets: Iterable[str], *layers: Overrides
) -> Settings:
    """The project's params.yaml, then the presets, then each layer. The later one wins."""
    params = read_yaml(project / "params.yaml")
    if not isinstance(params, dict):
        raise InputError(f"{project / 'params.yaml'} holds no settings")
    layers = ({"dataset": dataset} if dataset else {}, *layers)
    dataset = next(
        (layer["dataset"] for layer in (*layers[::-1], params) if "dataset" in layer), ""
    )
    for preset in map(Preset.load, presets):
        params = overridden(overridden(params, preset.set), preset.by_dataset.get(str(dataset), {}))
    for layer in layers:
        params = overridden(params, layer)
    return params
