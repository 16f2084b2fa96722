"""Run one stage so that its outputs are either whole and true to their inputs, or absent."""

import errno
import os
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from mmpred_models.errors import InputError
from mmpred_models.settings.annotations import Settings
from tasks.runtime import ranks
from tasks.runtime.code import file_digest
from tasks.runtime.watchdog import OWNER, exit_with, exit_with_dvc
from tasks.runtime.workspace import (
    PARAMS,
    Declaration,
    declarations,
    params_digest,
    read_plan,
    state_folder,
)

PLANNER = "manifest"
LISTED = 5
LOGS = "logs"
DATA = Path("data")
STAGING = "data/.staging"
FAILED = "Error: "
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
DISK_FULL = (
    "the disk is full. Earlier results are safe in the cache. Free some space, for example with "
    "`mmpred remove` and `mmpred gc`, and run again."
)


class StageError(InputError):
    """A stage's process failed, and has printed why."""


class Stage:
    """What a stage's function may use. It sees only the settings in its plan."""

    def __init__(self, declaration: Declaration) -> None:
        self.declaration, self.name = declaration, declaration.name
        self.inputs = declaration.inputs()
        plan = {} if self.name == PLANNER else read_plan(Path(), self.name)
        self.settings: Settings = plan.get("settings", {})
        """Empty where this variant does not use the stage."""
        self.code: dict[str, str] = plan.get("code", {})
        self.key = declaration.key(self.inputs)
        self.parts = DATA
        """Where the earlier training stages' outputs lie."""
        self.staging = Path(STAGING, self.name)
        self.resume = state_folder(Path(), "resume") / self.key
        """Kept if the stage dies, and found again only by the same settings, inputs and code."""

    def output(self, index: int = 0) -> Path:
        """Where to write one of the stage's outs. It moves into place when the stage succeeds."""
        return self.staging / Path(self.declaration.outs[index]).name

    def log(self, message: str) -> None:
        if ranks.RANK == 0:
            log(self.name, message)

    def run(self, work: Callable[["Stage"], None]) -> None:
        self._check_plan_is_current()
        shutil.rmtree(self.staging, ignore_errors=True)
        self.staging.mkdir(parents=True)
        try:
            with FileLock(state_folder(Path(), "locks") / f"{self.key}.running"):
                work(self)
                self._check_inputs_unchanged()
                self._move_outputs()
                shutil.rmtree(self.resume, ignore_errors=True)
        finally:
            shutil.rmtree(self.staging, ignore_errors=True)

    def _edited_code(self) -> set[str]:
        return {name for name, planned in self.code.items() if file_digest(name) != planned}

    def _check_plan_is_current(self) -> None:
        if self.name == PLANNER:
            return
        edited = self._edited_code()
        if read_plan(Path(), PLANNER)[PARAMS] != params_digest(Path()):
            edited.add(PARAMS)
        if edited:
            raise InputError(
                f"{_listing(edited)} changed after {PLANNER} planned this stage. Run again from "
                "the start: dvc repro"
            )

    def _check_inputs_unchanged(self) -> None:
        # DVC hashes inputs after the command, so it would file this result under the edited ones.
        changed = {name for name, _ in self.declaration.inputs().items() ^ self.inputs.items()}
        if changed := changed | self._edited_code():
            # Code is imported piece by piece, so the checkpoint may mix old and new.
            shutil.rmtree(self.resume, ignore_errors=True)
            raise InputError(
                f"{_listing(changed)} changed while the stage ran, so its result was not kept. "
                "Run it again."
            )

    def _move_outputs(self) -> None:
        for index, out in enumerate(map(Path, self.declaration.outs)):
            if out.is_dir():
                out.rename(self.staging / f"old-{index}")
            out.parent.mkdir(exist_ok=True)
            self.output(index).replace(out)


def _listing(names: set[str]) -> str:
    return ", ".join(sorted(names)[:LISTED]) + " and more" * (len(names) > LISTED)


def log_path(workspace: Path, stage: str) -> Path:
    return workspace / LOGS / f"{stage}.log"


def log(stage: str, message: str) -> None:
    print(message, flush=True)
    with log_path(Path(), stage).open("a") as file:
        print(message, file=file)


def explain(error: BaseException) -> str | None:
    """The message for a failure that the user can mend; None for a bug."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError) and error.errno in NO_ROOM:
        return DISK_FULL
    return None


def run_stage(work: Callable[[Stage], None]) -> None:
    """Run the stage that `work` is named after, in the current folder."""
    name = work.__name__
    try:
        declaration = declarations(Path())[name]
        if ranks.IS_WORKER:  # The process that launched the workers guards their result.
            exit_with(int(os.environ[OWNER]))
            work(Stage(declaration))
            return
        exit_with_dvc(name, declaration.outs[0])
        Path(LOGS).mkdir(exist_ok=True)
        log_path(Path(), name).write_text("")
        Stage(declaration).run(work)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        message = explain(error)
        print(f"{FAILED}{message or repr(error)}", file=sys.stderr)
        if not ranks.IS_WORKER:
            # The disk that holds the log may be what failed.
            with suppress(OSError), log_path(Path(), name).open("a") as file:
                print(f"{FAILED}{message or repr(error)}", file=file)
        if message is None:
            raise
        sys.exit(1)
