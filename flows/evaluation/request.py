"""What to score a finished model on, and with which settings."""

import math
from dataclasses import dataclass
from pathlib import Path

from mmpred_models.errors import InputError, naming
from mmpred_models.forecaster import Forecaster
from mmpred_models.saving.folder import find_model
from mmpred_models.settings.annotations import Settings
from mmpred_models.settings.registry import find
from mmpred_models.spec import DataSpec
from tasks.data.recordings import RAW, READERS, BaseReader, reader_for
from tasks.runtime.workspace import PARAMS, PLANS, digest, read_plan
from tasks.settings.layers import Change, Key, Layer, changes_in, dotted, parse_overrides
from tasks.settings.resolution import Resolution, lookup
from tasks.settings.validation import check
from tasks.settings.variant import FROM_RADAR

SCORING_SETTINGS = ("samples", "seed", "device", "evaluation", "history", "supplied_poses")
WINDOW_SHAPE = ("lead_in", "history", "future", "face_forward")


@dataclass(frozen=True)
class Request:
    model: Path
    dataset: str
    raw: Path
    settings: Settings
    """Those that scoring uses, with the one dataset's block."""
    as_trained: bool
    """Whether the data and its settings are known to be those that trained the model."""
    every_split: bool

    @property
    def block(self) -> Settings:
        return self.settings["datasets"][self.dataset]


def _run_that_made(model: Path, dataset: str, raw: Path | None) -> Path | None:
    """The run or project whose data/model this is, if it trained on this same data."""
    run = model.parent.parent
    if model != run / "data/model" or not (run / "dvc.yaml").exists():
        return None
    same_files = raw is None or raw.resolve() == (run / RAW / dataset).resolve()
    return run if same_files and (run / PARAMS).exists() else None


def _fixed_by(forecaster: Forecaster, dataset: str, chosen: Resolution) -> Layer:
    """What the model decides, whatever the project is set to train next."""
    spec, block = forecaster.spec, f"datasets.{dataset}"
    fixed: Settings = {f"{block}.windows.{name}": getattr(spec, name) for name in WINDOW_SHAPE}
    fixed["samples"] = len(forecaster.model.finish.multiples)
    if "rate_hz" in chosen.values["datasets"][dataset]:  # Such a reader retimes its recordings.
        fixed[f"{block}.rate_hz"] = round(1 / spec.period_s, 9)
    if forecaster.takes_radar or chosen.values["history"] != "supplied":
        fixed["history"] = "refined" if forecaster.takes_radar else "truth"
    return Layer("the model", fixed)


def _check_has_an_effect(change: Change, dataset: str, takes_radar: bool) -> None:
    block: Key = ("datasets", dataset)
    fixed = [(*block, "clouds"), *((*block, "windows", name) for name in WINDOW_SHAPE)]
    fixed += [("history",), ("supplied_poses",)] if takes_radar else []
    usable = change.key[0] in SCORING_SETTINGS or change.key[:2] == block
    # Replacing a block whole replaces the keys in it too.
    if not usable or any(change.key[: len(key)] == key[: len(change.key)] for key in fixed):
        raise InputError(
            f"{change.source}: {dotted(change.key)} cannot be changed for a finished model. What "
            f"can: samples, seed, device, evaluation.*, and how datasets.{dataset} is read."
        )


def _check_fits(spec: DataSpec, dataset: str, reader: BaseReader) -> None:
    if reader.skeleton != spec.skeleton:
        raise InputError(
            f"the model forecasts the {spec.joints} joints of {spec.dataset}, and {dataset} has "
            f"another skeleton, of {len(reader.skeleton.joints)} joints"
        )
    if not math.isclose(reader.period_s, spec.period_s, rel_tol=1e-3):
        raise InputError(
            f"the model takes {1 / spec.period_s:.4g} frames a second, and {dataset} is read at "
            f"{1 / reader.period_s:.4g}. Only your own recordings are retimed to a model's rate."
        )


def request(
    project: Path,
    model: Path,
    dataset: str | None,
    raw: Path | None,
    overrides: list[str],
    every_split: bool | None,
) -> Request:
    """`project` may be any folder. `every_split` is None to leave that choice to the data."""
    forecaster = Forecaster.load(model := find_model(model))
    spec, model = forecaster.spec, model.resolve()
    dataset = dataset or spec.dataset
    if raw and not raw.exists():
        raise InputError(f"the raw data {raw} does not exist")
    if not raw and (project / RAW / dataset).exists():
        raw = project / RAW / dataset
    run = _run_that_made(model, dataset, raw) if dataset == spec.dataset else None

    chosen = Resolution.of(run or project, [], Layer("--dataset", {"dataset": dataset}))
    layers = [Layer(f"-S {text}", parse_overrides([text])) for text in overrides]
    changes = [each for layer in layers for each in changes_in(layer.overrides, layer.source)]
    for change in changes:
        _check_has_an_effect(change, chosen.dataset, forecaster.takes_radar)
    chosen = chosen.plus(_fixed_by(forecaster, chosen.dataset, chosen), *layers)
    if forecaster.takes_radar and not find(READERS, dataset).has_radar:
        raise InputError(f"the model takes radar frames, and {dataset} has none")
    check(chosen)
    if not forecaster.takes_radar and chosen.values["history"] in FROM_RADAR:
        raise InputError("the model takes poses, so history can only be truth or supplied")
    block = chosen.values["datasets"][dataset]
    with naming(f"datasets.{dataset}"):
        reader = reader_for(dataset, block)
    _check_fits(spec, dataset, reader)

    if every_split is None:
        # Recordings that nobody split by name are split only so that some can be trained on.
        unnamed = all(lookup(block, (split,), "absent") is None for split in ("validation", "test"))
        every_split = unnamed and dataset != spec.dataset
    settings = {key: chosen.values[key] for key in ("dataset", *SCORING_SETTINGS)}
    settings["datasets"] = {dataset: block}
    as_trained = run is not None and not any(change.key[0] == "datasets" for change in changes)
    if run and (run / PLANS).exists():  # A project's params.yaml may have been edited since.
        planned = read_plan(run, "ingest")["settings"]["reader"]
        as_trained = digest(planned) == digest({key: block.get(key) for key in planned})
    raw = (raw or (run or project) / RAW / dataset).resolve()
    return Request(model, dataset, raw, settings, as_trained, every_split)
