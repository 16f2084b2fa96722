"""List runs, remove them, and free the disk space that no run needs."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from flows.runs import NEXT, RUNS, all_runs, cleaning_lock, is_finished, run_folder, run_lock
from mmpred_models.core.errors import InputError
from tasks.publishing.run_labels import FILE
from tasks.reporting.labels import SCORED_SPLITS, formatted
from tasks.runtime.workspace import state_folder


def _held(lock: FileLock) -> bool:
    try:
        with lock.acquire(timeout=0):
            return False
    except Timeout:
        return True


def _size(folder: Path) -> int:
    files = (Path(top, name) for top, _, names in os.walk(folder) for name in names)
    return sum(file.lstat().st_size for file in files)


def run_rows(project: Path) -> list[list[str]]:
    rows = [["Run", "State", "Started", "Data", "ADE", "FDE", "MB"]]
    for folder in all_runs(project):
        started = f"{datetime.fromtimestamp((folder / FILE).stat().st_mtime):%Y-%m-%d %H:%M}"
        state, result = (
            "running" if _held(run_lock(project, folder)) else "unfinished",
            ["", "", ""],
        )
        if is_finished(folder):
            metrics = json.loads((folder / "metrics.json").read_bytes())
            split = [name for name in SCORED_SPLITS if name in metrics][-1]
            scores = [formatted(name, metrics[split][name]) for name in ("ade", "fde")]
            state, result = "finished", [f"{metrics['dataset']} ({split})", *scores]
        name = str(folder.relative_to(project / RUNS))
        rows.append([name, state, started, *result, f"{_size(folder) / 1e6:.0f}"])
    return rows


@contextmanager
def _idle(locks: list[FileLock], refusal: str) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            for lock in {lock.lock_file: lock for lock in locks}.values():
                stack.enter_context(lock.acquire(timeout=0))
        except Timeout:
            raise InputError(refusal) from None
        yield


def remove(project: Path, names: list[str]) -> None:
    """Remove runs, or whole studies. Their MLflow runs stay."""
    folders = [run_folder(project, name.rstrip("/")) for name in names]
    runs = all_runs(project)
    for folder in folders:
        if not any(run.is_relative_to(folder) for run in runs):
            raise InputError(f"there is no run {folder.name!r}. `mmpred runs` lists them.")
    doomed = [run for run in runs if any(map(run.is_relative_to, folders))]
    with _idle([run_lock(project, run) for run in doomed], "a run is in progress. Stop it first."):
        for folder in folders:
            for each in (folder, folder.with_name(folder.name + NEXT)):
                if each.exists():
                    shutil.rmtree(each)


def collect_garbage(project: Path, checkpoints: bool) -> int:
    """Drop what no run, commit or the project itself refers to. Returns the bytes freed."""
    from dvc.repo import Repo
    from dvc.scm import NoSCM

    resume = state_folder(project, "resume")
    with cleaning_lock(project):
        busy = [FileLock(path) for path in state_folder(project, "locks").glob("*.running")]
        with (
            _idle(busy, "a run is in progress. Try again when it ends."),
            Repo(str(project)) as repo,
        ):
            cache = Path(repo.cache.local_cache_dir)
            before = _size(cache) + _size(resume)
            history = not isinstance(repo.scm, NoSCM) and not repo.scm.no_commits
            repo.gc(
                workspace=True,
                all_commits=history,
                all_experiments=history,
                repos=[str(run) for run in all_runs(project) if (run / "dvc.lock").exists()],
                force=True,
            )
            if checkpoints:
                shutil.rmtree(resume)
            return before - _size(cache) - _size(resume)
