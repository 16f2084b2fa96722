"""Find a class by the name of its module, importing that module alone."""

import importlib
import pkgutil
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

from mmpred_models.errors import InputError
from mmpred_models.settings.annotations import NamedIn, Settings

EXTENSIONS = "extensions"
"""A project's own modules. `extensions/forecasters/` adds to `mmpred_models/forecasters/`."""
ENCODERS = NamedIn(("mmpred_models.encoders",), "Encoder")
REFINERS = NamedIn(("mmpred_models.refiners",), "Refiner")
FORECASTERS = NamedIn(("mmpred_models.forecasters",), "Network")
SAMPLERS = NamedIn(("mmpred_models.samplers", "mmpred_models.forecasters"), "Sampler")


def _packages(kind: NamedIn) -> Iterator[str]:
    for package in kind.packages:
        yield package
        own = f"{EXTENSIONS}.{package.rpartition('.')[2]}"
        if (found := find_spec(EXTENSIONS)) and found.submodule_search_locations and find_spec(own):
            yield own


def modules(kind: NamedIn) -> dict[str, str]:
    """The modules that may hold a `kind`, by the names that settings use."""
    found: dict[str, str] = {}
    for package in _packages(kind):
        for module in pkgutil.iter_modules(importlib.import_module(package).__path__):
            path = f"{package}.{module.name}"
            # A saved model names its class, so a name must mean the same in every project.
            if found.setdefault(module.name, path) != path:
                raise InputError(f"{path} has the name of {found[module.name]}. Rename your own.")
    return found


def classes(kind: NamedIn) -> dict[str, Any]:
    imported = {name: importlib.import_module(path) for name, path in modules(kind).items()}
    return {
        name: getattr(module, kind.attribute)
        for name, module in imported.items()
        if hasattr(module, kind.attribute)
    }


def find(kind: NamedIn, name: str) -> Any:
    # Names come from model files too, so only listed modules are imported.
    path = modules(kind).get(name)
    if not (found := path and getattr(importlib.import_module(path), kind.attribute, None)):
        plural = kind.packages[0].rpartition(".")[2]
        raise InputError(
            f"{name!r} is not one of the {plural}: {', '.join(classes(kind))}. A project's own are "
            f"in its {EXTENSIONS}/{plural}/, and are found from inside that project."
        )
    return found


def build(kind: NamedIn, settings: Settings, *arguments: Any) -> Any:
    """The `kind` that `settings` names, built from `arguments` and the rest of `settings`."""
    keywords = {key: value for key, value in settings.items() if key != "name"}
    return find(kind, settings["name"])(*arguments, **keywords)
