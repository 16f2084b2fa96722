"""A study: every variant with every seed, checked in advance, under one MLflow parent."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path
from typing import Any

from flows.experiments import ByName, Study
from flows.project import code_digest, code_folders
from flows.runs import NAME, run_folder
from mmpred_models.errors import InputError
from mmpred_models.settings.annotations import Settings
from tasks.publishing.run_labels import RunLabels
from tasks.runtime.workspace import content_of, digest
from tasks.runtime.yaml_files import flatten
from tasks.settings.layers import SHARED_RECIPE, Layer
from tasks.settings.resolution import Resolution
from tasks.settings.validation import validate

MAX_RUNS = 1000
VALIDATION_ONLY = {"evaluation.splits": ["validation"]}


@dataclass(frozen=True)
class Cell:
    """One variant with one seed."""

    variant: str
    params: Settings
    labels: RunLabels
    tries: tuple["Cell", ...] = ()
    """Scored on validation alone. The best of them gives this cell its settings."""

    def under(self, parent: str) -> "Cell":
        """As a child of that MLflow run."""
        return replace(self, labels=replace(self.labels, parent=parent))

    def settled(self, folders: dict[str, Path]) -> "Cell | None":
        """Given the finished tries' folders, by run name. None if all of its own failed."""

        def score(each: Cell) -> float:
            metrics = json.loads((folders[each.labels.name] / "metrics.json").read_bytes())
            return metrics["validation"]["ade"]

        if not (finished := [each for each in self.tries if each.labels.name in folders]):
            return None if self.tries else self
        best = min(finished, key=score)
        params = best.params | {"evaluation": self.params["evaluation"]}
        return Cell(self.variant, params, replace(self.labels, switches=best.labels.switches))


def leaving_out(subjects: Iterable[str]) -> ByName:
    """Numbered only where a subject's own name cannot name a folder."""
    return {
        subject if re.fullmatch(NAME, subject) else f"subject-{number}": {"left_out": subject}
        for number, subject in enumerate(sorted(subjects), 1)
    }


def _overrides_in_force(settings: Resolution) -> set[str]:
    given = (change for change in settings.changes if change.source.startswith("-S "))
    return {change.source for change in given if change.source in settings.sources(change.key)}


def plan(
    study: Study, name: str, base: Resolution, variants: ByName, seeds: list[int]
) -> list[Cell]:
    """Every run of the study, each checked, so that the last cannot fail on a typo hours later.

    Without `seeds`, each variant runs once, with the seed in its settings.
    """
    by_seed = [{"seed": seed} for seed in dict.fromkeys(seeds)] or [{}]
    if (count := len(by_seed) * len(variants) * (1 + len(study.tries))) > MAX_RUNS:
        raise InputError(f"the study has {count} runs; the limit is {MAX_RUNS}")
    switches = {key for each in (*variants.values(), *study.tries.values()) for key in each}
    switches |= {f"*.{key}" for key in switches if key.startswith(SHARED_RECIPE)}

    def cell(variant: str, run: str, settings: Resolution) -> Cell:
        validate(settings)
        params = settings.values
        # Every variant logs every switch, so that MLflow's comparison has no gaps.
        shown = {k: v for k, v in flatten(params) if any(fnmatchcase(k, s) for s in switches)}
        labels = RunLabels(f"{name}/{run}-seed{params['seed']}", None, {"variant": variant} | shown)
        run_folder(base.project, labels.name)
        return Cell(variant, params, labels)

    cells, ignored = [], _overrides_in_force(base)
    for (variant, changes), seed in product(variants.items(), by_seed):
        if seed and "seed" in changes:
            raise InputError(f"variant {variant} sets its own seed, so give the study no seeds")
        own = base.plus(Layer(f"variant {variant}", changes), Layer("--seed", seed))
        ways = {way: own.plus(Layer(f"try {way}", how)) for way, how in study.tries.items()}
        tries = tuple(
            cell(variant, f"{variant}-{way}", each.plus(Layer(f"try {way}", VALIDATION_ONLY)))
            for way, each in ways.items()
        )
        cells.append(replace(cell(variant, variant, own), tries=tries))
        ignored.difference_update(*map(_overrides_in_force, ways.values() or [own]))
    if ignored:
        raise InputError(
            f"{min(ignored)} would change nothing: the study's variants, tries or seeds set that "
            "in every run"
        )
    return cells


def identity(project: Path, name: str, cells: list[Cell]) -> str:
    """More seeds join a study's MLflow run; any other change starts a new one."""
    variants = {cell.variant: cell.params | {"seed": None} for cell in cells}
    return digest([name, variants, code_digest(project)])


class Footing:
    """Keeps runs out of the table if the code or raw data changed between them."""

    def __init__(self) -> None:
        self.first: dict[str, Any] = {}

    def check(self, cell: Cell, folder: Path) -> None:
        dataset = cell.params["dataset"]
        same_reader = digest([dataset, cell.params["datasets"][dataset]])
        for package, code in code_folders(folder).items():
            self._same(package, code, package)
        self._same(same_reader, folder / "data/manifest.json", "the raw data")
        if cell.params["pretraining"]:
            self._same("motion", folder / "data/motion.json", "the motion capture")

    def _same(self, key: str, path: Path, what: str) -> None:
        content = content_of(path)
        if self.first.setdefault(key, content) != content:
            raise InputError(f"{what} changed during the study. Run it again.")
