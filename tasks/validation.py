"""Check params.yaml against the signatures of the classes that its blocks configure."""

import difflib
import inspect
from collections.abc import Callable, Iterator
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import Field, TypeAdapter, ValidationError

from mmpred_models.core.errors import InputError, naming
from mmpred_models.core.registry import FORECASTERS, SAMPLERS, find
from mmpred_models.core.settings import Between, KeywordsOf, NamedIn, Settings, Size
from mmpred_models.core.spec import DataSpec
from mmpred_models.fdm import FDM
from mmpred_models.model import FORMAT, Model, Sampling
from mmpred_models.tpr.pose import PoseRegressor
from mmpred_models.tpr.refine import Refiner
from tasks.data.recordings import READERS, reader_for
from tasks.data.sliding import CloudSettings, WindowSettings
from tasks.encode import EncodeSettings
from tasks.evaluate import EvaluationSettings
from tasks.training.augment import Augment
from tasks.training.recipe import Recipe

Schema = dict[str, Any]
"""For each key: a type, a nested schema, or a block annotated with `KeywordsOf` or `NamedIn`."""


def _keywords(target: Callable[..., Any]) -> Schema:
    parameters = inspect.signature(target).parameters.values()
    return {each.name: each.annotation for each in parameters if each.kind is each.KEYWORD_ONLY}


def _schema(params: Settings) -> Schema:
    def part(network: Any, **more: Any) -> Schema:
        return {"network": network, "training": _keywords(Recipe), **more}

    def names(section: str) -> list[str]:
        return list(params[section]) if isinstance(params.get(section), dict) else []

    protocol = {"windows": _keywords(WindowSettings), "clouds": _keywords(CloudSettings)}
    return {
        "dataset": Literal[tuple(names("datasets")) or None],
        "forecaster": Literal[tuple(names("forecasters")) or None],
        "init_from": str | None,
        "seed": Annotated[int, Between(0, 2**31)],
        "device": Literal["auto", "cpu", "cuda"],
        "datasets": {name: _keywords(find(READERS, name)) | protocol for name in names("datasets")},
        "augment": _keywords(Augment),
        "pose": part(_keywords(PoseRegressor)),
        "refine": part(_keywords(Refiner), enabled=bool),
        "fdm": part(_keywords(FDM), enabled=bool),
        "encode": _keywords(EncodeSettings),
        "forecasters": {
            name: part(_keywords(find(FORECASTERS, name)), validation_steps=Size)
            for name in names("forecasters")
        },
        "sampler": part(Annotated[Settings, SAMPLERS], enabled=bool),
        "sampling": _keywords(Sampling),
        "evaluation": _keywords(EvaluationSettings),
    }


def _with_bounds(annotation: Any) -> Any:
    """The same type, in pydantic's terms. An empty list is never a useful setting."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return Annotated[arguments[0], Field(ge=arguments[1].low, le=arguments[1].high)]
    if origin is list:
        return Annotated[list[_with_bounds(arguments[0])], Field(min_length=1)]  # type: ignore[misc]
    if origin in (Union, UnionType):
        return Union[tuple(map(_with_bounds, arguments))]  # noqa: UP007
    return annotation


@cache
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(_with_bounds(annotation))


def _problems(key: str, value: Any, expected: Any) -> Iterator[str]:
    marker = get_args(expected)[1] if get_origin(expected) is Annotated else None
    if not (isinstance(expected, dict) or isinstance(marker, KeywordsOf | NamedIn)):
        try:
            _adapter(expected).validate_python(value, strict=True)
        except ValidationError as error:
            yield f"{key} is {value!r}: {error.errors()[0]['msg']}"
    elif not isinstance(value, dict):
        yield f"{key} is {value!r}, but must be a block of settings"
    elif isinstance(marker, NamedIn):
        try:
            target = find(marker, value.get("name", ""))
        except InputError as error:
            yield f"{key}.name: {error}"
        else:
            yield from _block_problems(f"{key}.", value, {"name": str} | _keywords(target))
    else:
        yield from _block_problems(
            f"{key}.", value, _keywords(marker.target) if marker else expected
        )


def _block_problems(prefix: str, block: Settings, schema: Schema) -> Iterator[str]:
    missing = [name for name in schema if name not in block]
    for name, value in block.items():
        if name in schema:
            yield from _problems(f"{prefix}{name}", value, schema[name])
        elif close := difflib.get_close_matches(str(name), missing or schema, 1):
            missing = [other for other in missing if other != close[0]]
            yield f"{prefix}{name} is not a setting. Did you mean {prefix}{close[0]}?"
        else:
            yield f"{prefix}{name} is not a setting. Those here are: {', '.join(schema)}"
    yield from (f"{prefix}{name} is missing" for name in missing)


def describe(params: Settings, spec: DataSpec) -> Settings:
    """The description of the model that these settings would export."""
    name = params["forecaster"]
    return {
        "format": FORMAT,
        "spec": spec.to_dict(),
        "sampling": params["sampling"],
        "forecaster": {"name": name, **params["forecasters"][name]["network"]},
        **{
            part: params[part]["network"] if params[part].get("enabled", True) else None
            for part in ("pose", "refine", "fdm", "sampler")
        },
    }


def _stand_in_spec(name: str, dataset: Settings) -> DataSpec:
    """With the right shapes, but none of what the `window` stage measures."""
    with naming(f"datasets.{name}"):
        reader, windows = reader_for(name, dataset), WindowSettings(**dataset["windows"])
    return DataSpec(
        *(name, [], reader.skeleton, reader.period_s, None),
        *(windows.lead_in, windows.history, windows.future),
        **dataset["clouds"],
        home=[0.0] * 3,
        mean_pose=[[0.0] * 3] * len(reader.skeleton.joints),
    )


def validate(params: Settings) -> Model:
    """Returns the untrained model: some values are wrong only together, and building it tells."""
    if not isinstance(params, dict):
        raise InputError("params.yaml holds no settings")
    if problems := list(_block_problems("", params, _schema(params))):
        raise InputError("params.yaml: " + "\n  ".join(problems))
    spec = _stand_in_spec(params["dataset"], params["datasets"][params["dataset"]])
    return Model(describe(params, spec))
