"""A study: every variant with every seed, compared in a table and under one MLflow parent."""

import csv
import json
import statistics
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from flows.experiments import Overrides, Study, settings_for
from flows.project import PACKAGES
from flows.runs import run_folder
from mmpred_models.core.errors import InputError
from mmpred_models.core.settings import Settings
from tasks.publishing import store
from tasks.publishing.run_labels import FILE, RunLabels
from tasks.reporting.labels import formatted, scored_splits
from tasks.runtime.workspace import content_of, digest, flatten

COLUMNS = {
    "ade": "ADE",
    "fde": "FDE",
    "apd": "APD",
    "mean_ade": "Mean's ADE",
    "limb_error": "Limb %",
    "limb_jitter": "Jitter %",
    "history_mpjpe_mm": "History mm",
}
MAX_RUNS = 1000


@dataclass(frozen=True)
class Cell:
    """One variant with one seed."""

    variant: str
    params: Settings
    labels: RunLabels


def plan(
    project: Path,
    study: Study,
    name: str,
    dataset: str | None,
    presets: list[str],
    overrides: Overrides,
    seeds: list[int],
) -> list[Cell]:
    """Every run of the study, each checked, so that the last cannot fail on a typo hours later."""
    from tasks.validation import validate

    if (run_folder(project, name) / FILE).exists():
        raise InputError(f"runs/{name} is a run. Give the study another name.")
    if (count := len(seeds) * len(study.variants)) > MAX_RUNS:
        raise InputError(f"the study has {count} runs; the limit is {MAX_RUNS}")
    switches = {key for variant in study.variants.values() for key in variant}
    cells = []
    for variant, changes in study.variants.items():
        params = settings_for(project, dataset, presets, study.set, overrides, changes)
        for seed in dict.fromkeys(seeds or [params.get("seed", 0)]):
            try:
                validate(seeded := params | {"seed": seed})
            except InputError as error:
                raise InputError(f"variant {variant}: {error}") from error
            # Every variant logs every switch, so that MLflow's comparison has no gaps.
            shown = {key: value for key, value in flatten(seeded) if key in switches}
            labels = RunLabels(f"{name}/{variant}-seed{seed}", None, {"variant": variant} | shown)
            run_folder(project, labels.name)
            cells.append(Cell(variant, seeded, labels))
    return cells


def under_one_parent(project: Path, name: str, cells: list[Cell]) -> tuple[str, str, list[Cell]]:
    """The MLflow experiment and parent. More seeds join a parent; other changes get a new one."""
    variants = {cell.variant: cell.params | {"seed": None} for cell in cells}
    key = digest([name, variants, [content_of(project / package) for package in PACKAGES]])
    with store.open_experiment(project, cells[0].params["dataset"]) as experiment:
        if not (parent := experiment.finished_run(key)):
            experiment.client.set_terminated(parent := experiment.start_run(key, name, {}))
    cells = [replace(cell, labels=replace(cell.labels, parent=parent)) for cell in cells]
    return experiment.id, parent, cells


class Footing:
    """Keeps runs out of the table if the code or raw data changed between them."""

    def __init__(self) -> None:
        self.first: dict[str, Any] = {}

    def check(self, cell: Cell, folder: Path) -> None:
        dataset = cell.params["dataset"]
        same_reader = digest([dataset, cell.params["datasets"][dataset]])
        for package in PACKAGES:
            self._same(package, folder / package, package)
        self._same(same_reader, folder / "data/manifest.json", "the raw data")

    def _same(self, key: str, path: Path, what: str) -> None:
        content = content_of(path)
        if self.first.setdefault(key, content) != content:
            raise InputError(f"{what} changed during the study. Run it again.")


def write_tables(folder: Path, finished: dict[str, list[Path]]) -> list[list[str]]:
    """table.md and table.csv, from each variant's run folders. Returns the Markdown's rows."""
    rows, records = [], []
    for variant, runs in finished.items():
        results = [json.loads((run / "metrics.json").read_bytes()) for run in runs]
        split = scored_splits(results[0])[-1]
        record = {
            "variant": variant,
            "data": results[0]["dataset"],
            "split": split,
            "seeds": len(runs),
        }
        row = [str(value) for value in record.values()]
        for metric in COLUMNS:
            values = [result[split][metric] for result in results]
            mean = statistics.fmean(values)
            spread = statistics.stdev(values) if len(values) > 1 else None
            record |= {metric: round(mean, 5), f"{metric}_std": spread and round(spread, 5)}
            row.append(" ± ".join(formatted(metric, x) for x in (mean, spread) if x is not None))
        rows.append(row)
        records.append(record)

    rows.insert(0, ["Variant", "Data", "Split", "Seeds", *COLUMNS.values()])
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    (folder / "table.md").write_text(
        "".join(f"| {' | '.join(line)} |\n" for line in lines), "utf-8"
    )
    with (folder / "table.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(records[0]))
        writer.writeheader()
        writer.writerows(records)
    return rows
