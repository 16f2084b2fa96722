"""Run folders: a workspace of its own for each run, on the project's cache."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from ruamel.yaml import YAML

from flows.project import LINKED_CACHE, WITHOUT_GIT, code_folders, write_dvc_files
from mmpred_models.errors import InputError
from mmpred_models.settings.annotations import Settings
from tasks.publishing.run_labels import FILE, RunLabels
from tasks.runtime.workspace import GRAPH, PARAMS, STATE, digest, state_folder

NAME = r"^[A-Za-z0-9][\w.-]{0,99}$"
"""Names become folders and table cells."""
RUNS = "runs"
NEXT = "+next"
"""A finished run is replaced only once its successor, built under this suffix, has finished too."""


def run_folder(project: Path, name: str) -> Path:
    """A name is a run's or a study's, or `study/run`."""
    parts = name.removesuffix(NEXT).split("/")
    if len(parts) > 2 or not all(re.fullmatch(NAME, part) for part in parts):
        raise InputError(f"{name!r} cannot name a run: use letters, digits, '.', '_' and '-'")
    return project / RUNS / name


def all_runs(project: Path) -> list[Path]:
    patterns = (f"*/{FILE}", f"*/*/{FILE}")
    return sorted(file.parent for pattern in patterns for file in (project / RUNS).glob(pattern))


def is_finished(folder: Path) -> bool:
    return (folder / "data/published.json").exists()


def run_lock(project: Path, folder: Path) -> FileLock:
    name = str(folder.relative_to(project)).removesuffix(NEXT)
    return FileLock(state_folder(project, "locks") / f"run-{digest(name)}.running")


def cleaning_lock(project: Path) -> FileLock:
    return FileLock(state_folder(project, "locks") / "cleaning")


def _cache_of(project: Path) -> Path:
    from dvc.repo import Repo

    with Repo(str(project)) as repo:
        return Path(repo.cache.local_cache_dir)


def _fill(folder: Path, project: Path, params: Settings, raw: Path | None) -> None:
    from tasks.settings.variant import standing_alone  # Slow, and listing runs does without.

    cache = os.path.relpath(_cache_of(project), folder.resolve() / ".dvc")
    write_dvc_files(folder, f'{WITHOUT_GIT}{LINKED_CACHE}    dir = "{cache}"\n')
    YAML().dump(used := standing_alone(params), folder / PARAMS)
    shutil.copyfile(project / GRAPH, folder / GRAPH)
    # A copy of the code: the run stays repeatable, and editing the project does not disturb it.
    for name, source in code_folders(project).items():
        shutil.copytree(source, folder / name)
    for dataset in used["datasets"]:
        own = raw if dataset == params["dataset"] else None
        link_raw(folder, project, dataset, own or project / "data/raw" / dataset)


def link_raw(folder: Path, project: Path, dataset: str, raw: Path) -> None:
    (folder / "data/raw").mkdir(parents=True, exist_ok=True)
    # Relative inside the project, so that the link survives a move.
    target = (
        os.path.relpath(raw, folder.resolve() / "data/raw") if raw.is_relative_to(project) else raw
    )
    (folder / "data/raw" / dataset).symlink_to(target)


@contextmanager
def fresh_folder(project: Path, labels: RunLabels) -> Iterator[Path]:
    """A run's folder, which is runs/<name> by the time the block ends without an error."""
    final = run_folder(project, labels.name)
    successor = final.with_name(final.name + NEXT)
    if (final.parent / FILE).exists():
        raise InputError(f"{final.parent} is a run, and cannot hold another. Choose another name.")
    with run_lock(project, final):
        folder = successor if is_finished(final) else final
        for stale in {successor, folder}:
            if stale.exists() and any(stale.iterdir()) and not (stale / FILE).exists():
                raise InputError(f"{stale} exists and is not a run. Choose another name.")
            shutil.rmtree(stale, ignore_errors=True)
        folder.mkdir(parents=True, exist_ok=True)
        labels.write(folder)
        state = os.path.relpath(project / STATE, folder.resolve())
        (folder / STATE).symlink_to(state)
        yield folder
        if folder != final:
            replaced = final.with_name(f".{final.name}.replaced")
            shutil.rmtree(replaced, ignore_errors=True)
            final.rename(replaced)
            folder.rename(final)
            shutil.rmtree(replaced)


@contextmanager
def workspace(
    project: Path, params: Settings, labels: RunLabels, raw: Path | None
) -> Iterator[Path]:
    """A fresh run folder, with all that DVC needs to run the pipeline in it."""
    with fresh_folder(project, labels) as folder:
        with cleaning_lock(project):
            _fill(folder, project, params, raw)
        yield folder
