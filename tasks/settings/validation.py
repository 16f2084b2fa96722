"""Refuse wrong settings before any work starts, and say who set them."""

from collections.abc import Iterable, Iterator

from mmpred_models.body.skeleton import HUMAN36M
from mmpred_models.errors import InputError, SettingsError, naming
from mmpred_models.model import Model
from mmpred_models.saving.folder import find_model
from mmpred_models.saving.storage import DESCRIPTION
from mmpred_models.settings.annotations import Settings
from mmpred_models.settings.registry import find
from tasks.data.recordings import READERS, reader_for
from tasks.data.seen import check_unseen, seen_by
from tasks.data.sliding import WindowSettings, bare_spec
from tasks.pretraining.settings import unseen_fit
from tasks.runtime.workspace import project_of
from tasks.settings.checks import Problem, block_problems
from tasks.settings.layers import Key
from tasks.settings.resolution import Resolution
from tasks.settings.variant import FROM_RADAR, describe

MOST_PROBLEMS = 5


def _pretraining_conflicts(params: Settings, dataset: str) -> Iterator[Problem]:
    keys: list[Key] = [("pretraining",)]
    if params["history"] not in FROM_RADAR or find(READERS, dataset).skeleton != HUMAN36M:
        yield Problem(keys, "pretraining is for models that read a radar, and this one takes poses")
    if params["history"] == "refined":
        yield Problem([*keys, ("history",)], "the refiner is not pretrained: set history to coarse")
    if params["init_from"]:
        yield Problem(
            [*keys, ("init_from",)],
            "a run starts from pretraining or from init_from, not both. To fine-tune a model, use "
            "the preset finetune.",
        )
    try:
        unseen_fit(dataset, params["left_out"], params["left_out_actions"] or [])
    except ValueError as error:
        yield Problem([("left_out",), ("left_out_actions",)], str(error))


def _conflicts(params: Settings, dataset: str) -> Iterator[Problem]:
    history, radar = params["history"], params["history"] in FROM_RADAR
    keys: list[Key] = [("history",)]
    if params["dataset"] != dataset:
        yield Problem([("dataset",)], f"a setting for {dataset} cannot choose another dataset")
    if radar and not params["datasets"][dataset]["clouds"]:
        yield Problem(keys, f"history is {history}, but {dataset} has no radar. Set it to truth.")
    if history == "supplied" and not params["supplied_poses"]:
        yield Problem(keys, "history is supplied, so supplied_poses must name a table of poses")
    if history == "supplied" and find(READERS, dataset).skeleton != HUMAN36M:
        yield Problem(keys, f"supplied poses have Human3.6M's joints, which {dataset} does not")
    if params["pretraining"]:
        yield from _pretraining_conflicts(params, dataset)
    block = params["forecasters"][params["forecaster"]]
    diffusion = block["network"].get("diffusion", {})
    hidden = block["plan"].get("unconditioned") or block["sampling"].get("unconditioned")
    if hidden and diffusion["normalise"] and diffusion["origin"] == "last_pose":
        yield Problem(
            [("forecasters", params["forecaster"])],
            "unconditioned samples would never see the history, since its departure from the last "
            "pose is all that is inpainted. Set the forecaster's network.diffusion.origin to "
            "still.",
        )
    if not radar and any(params["evaluation"]["damage"].values()):
        keys = [*keys, ("evaluation", "damage")]
        yield Problem(keys, f"evaluation.damage harms radar frames, but history is {history}")


def _refuse(settings: Resolution, problems: Iterable[Problem]) -> None:
    lines: dict[tuple[str, ...], str] = {}
    for keys, message in problems:
        sources = dict.fromkeys(source for key in keys for source in settings.sources(key))
        # One mistake in the shared recipe, or behind a `*`, shows in many blocks.
        mistake = (*sources, *keys[0][-1:])
        lines.setdefault(mistake, f"{' and '.join(sources) or 'The defaults'}: {message}")
    if lines:
        raise InputError("\n  ".join([*lines.values()][:MOST_PROBLEMS]))


def _untrained(params: Settings) -> Model:
    dataset = params["datasets"][name := params["dataset"]]
    with naming(f"datasets.{name}"):
        reader, windows = reader_for(name, dataset), WindowSettings(**dataset["windows"])
        if (params["left_out"] or params["left_out_actions"]) and reader.mixes_subjects:
            raise ValueError(
                "widening mixes people's movements, so left_out would not be left out. "
                "Name them under test instead."
            )
    return Model(describe(params, bare_spec(reader.describe(name), windows, dataset["clouds"])))


def _check_initial_model(settings: Resolution) -> None:
    """It must not have seen what is left out. `manifest` names a folder that is no model."""
    params = settings.values
    subject, actions = params["left_out"], params["left_out_actions"] or []
    if (source := params["init_from"]) and (subject or actions):
        folder = find_model(source, project_of(settings.project))
        if (folder / DESCRIPTION).is_file():
            seen = seen_by(Model.load(folder).spec)
            check_unseen(
                seen, f"the model {source} (init_from)", settings.dataset, subject, actions
            )


def check(settings: Resolution) -> None:
    _refuse(settings, block_problems(settings.values, settings.schema))
    _refuse(settings, _conflicts(settings.values, settings.dataset))


def validate(settings: Resolution) -> Model:
    """Returns the untrained model: some values are wrong only together, and building it tells."""
    check(settings)
    _check_initial_model(settings)
    params = settings.values
    try:
        return _untrained(params)
    except SettingsError as error:
        forecaster = ("forecasters", params["forecaster"])
        sampler = ("samplers", params["forecasters"][params["forecaster"]]["sampler"])
        keys: dict[str, list[Key]] = {
            "forecaster": [forecaster],
            "sampler": [(*forecaster, "sampler"), sampler],
        }
        blamed = keys.get(error.block, [tuple(error.block.split("."))])
        _refuse(settings, [Problem(blamed, str(error))])
        raise
