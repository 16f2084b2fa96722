"""Run one DVC stage of a workspace, and follow its log."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import chdir, suppress
from graphlib import TopologicalSorter
from pathlib import Path

import psutil
from dvc.exceptions import DvcException
from dvc.repo import Repo
from filelock import FileLock

from mmpred_models.core.errors import InputError
from tasks.runtime.stage import FAILED, explain, log_path
from tasks.runtime.workspace import Declaration, declarations, state_folder

LOG_POLL_S = 0.5


class StageError(InputError):
    """A stage failed, and has said why in its log."""


def stage_graph(workspace: Path) -> dict[str, list[str]]:
    """Each stage with those that it reads from, in an order that runs them first."""
    try:
        with Repo(str(workspace)) as repo:
            graph = repo.index.graph
    except DvcException as error:
        raise InputError(f"DVC cannot read the pipeline: {error}") from error
    needs = {stage.name: [need.name for need in graph.successors(stage)] for stage in graph}
    return {name: needs[name] for name in TopologicalSorter(needs).static_order()}


def _reproduce(stage: Declaration) -> None:
    """In this process: starting DVC anew for each stage would double a cached run's time."""
    logging.getLogger("dvc").setLevel(logging.ERROR)
    with chdir(stage.workspace), Repo(".") as repo:
        repo.reproduce([stage.name], single_item=True)


def _stop(stage: str) -> None:
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if f"tasks.{stage}" in " ".join(child.cmdline()):
                child.kill()


def reproduce(workspace: Path, name: str, on_line: Callable[[str], None]) -> bool:
    """Whether the stage had to run, rather than come from the cache."""
    stage, log = declarations(workspace, name)[name], log_path(workspace, name)
    lines: list[str] = []

    def follow() -> None:
        for line in (log.read_text() if log.exists() else "").split("\n")[len(lines) : -1]:
            lines.append(line)
            on_line(line)

    # A run that needs the same work waits here, then finds it in the cache.
    with FileLock(state_folder(workspace, "locks") / stage.key()), ThreadPoolExecutor(1) as pool:
        job = pool.submit(_reproduce, stage)
        try:
            while not job.done():
                wait([job], LOG_POLL_S)
                follow()
        finally:
            while not job.done():  # Interrupted or cancelled.
                _stop(name)
                wait([job], 0.05)
    follow()
    try:
        job.result()
    except (DvcException, OSError) as error:
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        said = "\n".join(lines).partition(FAILED)[2]
        raise StageError(f"{name} failed: {said or explain(cause) or cause}") from error
    return log.exists()
