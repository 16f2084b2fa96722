"""Run a workspace's DVC stages, and follow their logs."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, chdir, closing, nullcontext, suppress
from graphlib import TopologicalSorter
from pathlib import Path

import psutil
from dvc.exceptions import DvcException
from dvc.repo import Repo, lock_repo
from dvc.stage import Stage as DvcStage
from dvc.stage.cache import RunCacheNotSupported
from filelock import FileLock

from flows.project import check_room, runs_this_code
from mmpred_models.errors import InputError
from mmpred_models.settings.annotations import Settings
from tasks.runtime.stage import FAILED, PLANNER, StageError, explain, log_path, run_stage
from tasks.runtime.workspace import declarations, project_of, state_folder

LOG_POLL_S = 0.5
STOP_S = 5
Claim = Callable[[str], AbstractContextManager[None]]
"""Holds a stage's key against other machines. With one, results go through the DVC remote."""


def remote_of(project: Path) -> Settings:
    """The DVC config that gives a run its project's default remote."""
    with Repo(str(project)) as repo:
        if not (name := repo.config["core"].get("remote")):
            raise InputError("a pool needs a shared cache: dvc remote add --default NAME PLACE")
        return {"core": {"remote": name}, "remote": {name: repo.config["remote"][name]}}


def _in_background(work: Callable[[], None]) -> Future[None]:
    """Unlike a pool's, this thread does not keep the process alive: on a full disk DVC can hang."""
    job: Future[None] = Future()

    def run() -> None:
        try:
            work()
            job.set_result(None)
        except Exception as error:
            job.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return job


def _stop(stage: str) -> None:
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if f"tasks.{stage}" in " ".join(child.cmdline()):
                child.kill()


def _plan_here(stage: DvcStage) -> None:
    """This process has imported PyTorch to check the settings. Another would take seconds to."""
    from tasks.manifest import manifest

    try:
        run_stage(manifest)
    except SystemExit as stopped:
        raise DvcException(f"{PLANNER} stopped") from stopped
    stage.save()
    stage.commit()


def _relink(stage: DvcStage) -> None:
    """DVC leaves a new file as a copy if the cache already had the same bytes."""
    for out in stage.outs:
        if out.use_cache:
            out.remove()
            out.checkout()


class Graph:
    """A workspace's stages, run one at a time by a DVC that stays open in this process.

    `dvc repro` for each would read dvc.yaml and rewrite dvc.lock, which takes most of a cached run.
    """

    def __init__(self, workspace: Path, claim: Claim | None = None) -> None:
        logging.getLogger("dvc").setLevel(logging.ERROR)
        self.workspace, self.claim = workspace, claim
        config = remote_of(project_of(workspace)) if claim else {"core": {}}
        # DVC's own notes stay in the project. Not in the run's config, since a project may move.
        config["core"]["site_cache_dir"] = str(state_folder(workspace, "dvc"))
        try:
            self.repo = Repo(str(workspace), config=config)
            graph = self.repo.index.graph
        except DvcException as error:
            raise InputError(f"DVC cannot read the pipeline: {error}") from error
        self.stages = {stage.name: stage for stage in graph}
        self.declarations = declarations(workspace)
        self.needs = {each.name: [need.name for need in graph.successors(each)] for each in graph}
        self.unrecorded: list[DvcStage] = []

    def plan(self, last: str | None = None) -> dict[str, list[str]]:
        """Each stage with those that it reads from, which come first. With `last`, only those that
        lead to it."""
        order = list(TopologicalSorter(self.needs).static_order())
        wanted = {last} if last else set(order)
        for name in reversed(order):
            wanted.update(self.needs[name] if name in wanted else ())
        return {name: self.needs[name] for name in order if name in wanted}

    def close(self) -> None:
        with closing(self.repo):
            self._record()

    def _record(self) -> None:
        """In dvc.lock, which keeps their outputs from `mmpred gc`."""
        if stages := self.unrecorded:
            self.unrecorded = []
            stages[0].dvcfile.dump_stages(stages, update_pipeline=False)

    def _run(self, name: str) -> None:
        stage, repo, shared = self.stages[name], self.repo, bool(self.claim)
        with chdir(self.workspace), lock_repo(repo):
            if shared:
                with suppress(RunCacheNotSupported):
                    repo.stage_cache.pull(None)
            if name == PLANNER and runs_this_code(project_of(self.workspace)):
                _plan_here(stage)
            else:
                stage.reproduce(pull=shared)
            self.unrecorded.append(stage)
            if computed := name != PLANNER and log_path(self.workspace, name).exists():
                _relink(stage)
            if computed or shared:
                self._record()
            if shared:  # The outputs go first, so that no record points at what is not there.
                repo.push([name])
                repo.stage_cache.push(None)

    def reproduce(self, name: str, on_line: Callable[[str], None]) -> bool:
        """Whether the stage had to run, rather than come from the cache."""
        workspace, log = self.workspace, log_path(self.workspace, name)
        lines: list[str] = []

        def follow() -> None:
            for line in (log.read_text() if log.exists() else "").split("\n")[len(lines) : -1]:
                lines.append(line)
                on_line(line)

        # A run that needs the same work waits here, then finds it in the cache.
        key = self.declarations[name].key(self.declarations[name].inputs())
        with FileLock(state_folder(workspace, "locks") / key), (self.claim or nullcontext)(key):
            check_room(workspace)
            job = _in_background(lambda: self._run(name))
            try:
                while not wait([job], LOG_POLL_S).done:
                    follow()
                    check_room(workspace)
            finally:
                give_up = time.monotonic() + STOP_S
                while not job.done() and time.monotonic() < give_up:
                    _stop(name)
                    wait([job], 0.05)
        follow()
        try:
            job.result()
        except (DvcException, OSError) as error:
            if said := "\n".join(lines).partition(FAILED)[2]:
                raise StageError(f"{name} failed: {said}") from error
            cause: BaseException = error
            while cause.__cause__:
                cause = cause.__cause__
            raise InputError(f"{name} failed: {explain(cause) or cause}") from error
        return log.exists()
