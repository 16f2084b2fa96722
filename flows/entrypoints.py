"""The two flows that users start, from the command line or from a form in the Prefect UI."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from prefect import flow

from flows import study as studies
from flows.experiments import Overrides, Study, parse_overrides, settings_for
from flows.pipeline import run_stages, show_mlflow_link, show_table, variant_flow
from flows.project import enter_project
from flows.runs import run_folder
from mmpred_models.core.errors import InputError
from tasks.publishing import store
from tasks.publishing.run_labels import RunLabels
from tasks.reporting.terminal import print_result, print_table
from tasks.runtime.workspace import digest


def _default_name(parts: list[str], changes: Overrides, raw: str | None) -> str:
    """The same command gets the same folder, and a different one does not overwrite it."""
    name = "-".join(Path(part).stem for part in parts)
    return f"{name}-{digest([changes, raw])[:6]}" if changes or raw else name


def _raw_path(raw: str | None) -> Path | None:
    if raw and not Path(raw).exists():
        raise InputError(f"the raw data {raw} does not exist")
    return Path(raw).absolute() if raw else None


def run(
    dataset: str | None,
    presets: Sequence[str],
    overrides: Sequence[str],
    name: str | None,
    raw: str | None,
) -> None:
    project, changes = enter_project(), parse_overrides(overrides)
    params = settings_for(project, dataset, presets, changes)
    if str(params.get("dataset")) not in params.get("datasets", {}):
        known = ", ".join(params.get("datasets", {}))
        raise InputError(f"there is no dataset {params.get('dataset')!r}. There are: {known}")
    name = name or _default_name([params["dataset"], *presets], changes, raw)
    print_result(run_stages(project, params, RunLabels(name), _raw_path(raw)))


def ablate(
    study: str,
    dataset: str | None,
    presets: Sequence[str],
    overrides: Sequence[str],
    seeds: Sequence[int],
    name: str | None,
    raw: str | None,
) -> None:
    project, changes, raw_path = enter_project(), parse_overrides(overrides), _raw_path(raw)
    data = str(settings_for(project, dataset, presets, changes).get("dataset"))
    name = name or _default_name([study, data, *presets], changes, raw)
    cells = studies.plan(project, Study.load(study), name, dataset, [*presets], changes, [*seeds])
    experiment, parent, cells = studies.under_one_parent(project, name, cells)

    finished: dict[str, list[Path]] = defaultdict(list)
    failures, footing = [], studies.Footing()
    for number, cell in enumerate(cells, 1):
        print(f"\n== {cell.labels.name} ({number} of {len(cells)}) ==", flush=True)
        try:
            folder = variant_flow(project, cell.params, cell.labels, raw_path)
            footing.check(cell, folder)
            finished[cell.variant].append(folder)
        except InputError as error:
            failures.append(f"{cell.labels.name}: {error}")

    if finished:
        folder = run_folder(project, name)
        rows = studies.write_tables(folder, finished)
        with store.open_store(project) as client:
            for table in ("table.md", "table.csv"):
                client.log_artifact(parent, str(folder / table))
        show_table("comparison", rows)
        show_mlflow_link(experiment, f"runs/{parent}", "This study in MLflow")
        print_table(rows)
        print(f"Tables: {os.path.relpath(folder)}/table.md and table.csv")
    if failures:
        raise InputError(
            f"{len(failures)} of {len(cells)} runs failed:\n  " + "\n  ".join(failures)
        )


run_flow, ablate_flow = flow(run), flow(ablate)
