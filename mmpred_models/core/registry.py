"""Find a class by the name of its module, importing that module alone."""

import importlib
import pkgutil
from typing import Any

from mmpred_models.core.errors import InputError
from mmpred_models.core.settings import NamedIn, Settings

ENCODERS = NamedIn("mmpred_models.encoders", "Encoder")
FORECASTERS = NamedIn("mmpred_models.forecasters", "Network")
SAMPLERS = NamedIn("mmpred_models.samplers", "Sampler")


def find(kind: NamedIn, name: str) -> Any:
    package = importlib.import_module(kind.package)
    names = [module.name for module in pkgutil.iter_modules(package.__path__)]
    # Names come from model files too, so only listed modules are imported.
    if name not in names:
        plural = kind.package.rpartition(".")[2]
        raise InputError(f"{name!r} is not one of the {plural}: {', '.join(names)}")
    return getattr(importlib.import_module(f"{kind.package}.{name}"), kind.attribute)


def build(kind: NamedIn, settings: Settings, *arguments: Any) -> Any:
    """The `kind` that `settings` names, built from `arguments` and the rest of `settings`."""
    keywords = {key: value for key, value in settings.items() if key != "name"}
    return find(kind, settings["name"])(*arguments, **keywords)
