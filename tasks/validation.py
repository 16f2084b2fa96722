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
from mmpred_models.core.settings import Between, KeywordsOf, NamedIn, Settings
from mmpred_models.core.skeleton import HUMAN36M
from mmpred_models.core.spec import DataSpec
from mmpred_models.fdm import FDM
from mmpred_models.forecaster import MAX_SAMPLES
from mmpred_models.model import Model
from mmpred_models.tpr.pose import PoseRegressor
from mmpred_models.tpr.refine import Refiner
from tasks.data.recordings import READERS, reader_for
from tasks.data.sliding import CloudSettings, WindowSettings, bare_spec
from tasks.encode import EncodeSettings
from tasks.evaluate import EvaluationSettings
from tasks.export import description_of
from tasks.runtime.workspace import lookup, with_dataset_defaults
from tasks.training.augment import Augment
from tasks.training.parallel import Parallel
from tasks.training.recipe import Recipe

Schema = dict[str, Any]
"""For each key: a type, a nested schema, or a block annotated with `KeywordsOf` or `NamedIn`."""
FROM_RADAR = ("coarse", "refined")
READ_BY_DVC = ("dataset", "forecaster", "pose.network.encoder.name", "fdm.network.encoder.name")


def _keywords(target: Callable[..., Any]) -> Schema:
    parameters = inspect.signature(target).parameters.values()
    return {each.name: each.annotation for each in parameters if each.kind is each.KEYWORD_ONLY}


def _schema(params: Settings) -> Schema:
    def part(network: Any, **more: Any) -> Schema:
        return {"network": network, "training": _keywords(Recipe), **more}

    def names(section: str) -> list[str]:
        return list(params[section]) if isinstance(params.get(section), dict) else []

    def method(kind: NamedIn, name: str, **more: Any) -> Schema:
        network = find(kind, name)
        return part(_keywords(network), sampling=_keywords(network.configure), **more)

    def dataset(name: str) -> Schema:
        reader = find(READERS, name)
        clouds = _keywords(CloudSettings) if reader.has_radar else None
        protocol = {"windows": _keywords(WindowSettings), "clouds": clouds}
        return _keywords(reader) | protocol | {"defaults": dict[str, Any]}

    sampler = Literal[(*names("samplers"), None)]  # type: ignore[valid-type]
    return {
        "dataset": Literal[tuple(names("datasets")) or None],
        "forecaster": Literal[tuple(names("forecasters")) or None],
        "history": Literal["coarse", "refined", "truth", "supplied"],
        "supplied_poses": str | None,
        "left_out": str | None,
        "samples": Annotated[int, Between(1, MAX_SAMPLES)],
        "init_from": str | None,
        "seed": Annotated[int, Between(0, 2**31)],
        "device": Literal["auto", "cpu", "cuda"],
        "parallel": _keywords(Parallel),
        "datasets": {name: dataset(name) for name in names("datasets")},
        "augment": _keywords(Augment),
        "pose": part(_keywords(PoseRegressor)),
        "refine": part(_keywords(Refiner)),
        "fdm": part(_keywords(FDM)),
        "encode": _keywords(EncodeSettings),
        "forecasters": {
            name: method(FORECASTERS, name, fdm=bool, sampler=sampler)
            for name in names("forecasters")
        },
        "samplers": {name: method(SAMPLERS, name) for name in names("samplers")},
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
    elif value is None and marker and type(None) in get_args(get_args(expected)[0]):
        return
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
    block, history = params["forecasters"][params["forecaster"]], params["history"]
    radar, sampler = history in FROM_RADAR, block["sampler"]
    needed = {"pose": radar, "refine": history == "refined", "fdm": radar and block["fdm"]}
    parts = {part: params[part]["network"] if used else None for part, used in needed.items()}
    parts["forecaster"] = {"name": params["forecaster"], **block["network"]}
    parts["sampler"] = sampler and {"name": sampler, **params["samplers"][sampler]["network"]}
    return description_of(spec, parts, block["sampling"], params["samplers"], params["samples"])


def _conflicts(params: Settings, written: Settings) -> Iterator[str]:
    name, history = params["dataset"], params["history"]
    radar = history in FROM_RADAR
    if radar and not params["datasets"][name]["clouds"]:
        yield f"history is {history}, but {name} has no radar. Set it to truth."
    if history == "supplied" and not params["supplied_poses"]:
        yield "history is supplied, so supplied_poses must name a table of poses"
    if history == "supplied" and find(READERS, name).skeleton != HUMAN36M:
        yield f"supplied poses have Human3.6M's joints, which {name} does not"
    if not radar and any(params["evaluation"]["damage"].values()):
        yield f"evaluation.damage harms radar frames, but history is {history}"
    for key in (key for key in READ_BY_DVC if lookup(params, key) != lookup(written, key)):
        yield f"datasets.{name}.defaults cannot change {key}, which DVC reads itself"


def validate(written: Settings) -> Model:
    """Returns the untrained model: some values are wrong only together, and building it tells."""
    if not isinstance(written, dict):
        raise InputError("params.yaml holds no settings")
    params = with_dataset_defaults(written)
    problems = list(_block_problems("", params, _schema(params)))
    if problems := problems or list(_conflicts(params, written)):
        raise InputError("params.yaml: " + "\n  ".join(problems))
    dataset = params["datasets"][name := params["dataset"]]
    with naming(f"datasets.{name}"):
        reader, windows = reader_for(name, dataset), WindowSettings(**dataset["windows"])
    return Model(describe(params, bare_spec(reader.describe(name), windows, dataset["clouds"])))
