"""End this process when the one that owns it is gone. DVC and Prefect leave children running."""

import json
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

POLL_S = 0.25
OWNER = "MMPRED_OWNER_PID"


def exit_with(owner: int, stop: Callable[[], object] = lambda: os._exit(1)) -> None:
    """Call `stop` once `owner` is no longer among this process's ancestors."""
    import psutil  # It comes with DVC, and a stage that is run by hand needs neither.

    def owned() -> bool:
        try:
            return any(parent.pid == owner for parent in psutil.Process().parents())
        except psutil.NoSuchProcess:
            return True  # Some ancestor ended just now. The next look will tell which.

    def watch() -> None:
        while owned():
            time.sleep(POLL_S)
        stop()

    threading.Thread(target=watch, daemon=True).start()


def kill_with_descendants(pid: int) -> None:
    import psutil

    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        for each in (*process.children(recursive=True), process):
            with suppress(psutil.NoSuchProcess):
                each.kill()


def dvc_pid(stage: str, out: str) -> int | None:
    """The process in which DVC runs this stage, if it does.

    DVC's lock on `out` names it even if a shell stands between, or it is already dead.
    """
    if os.environ.get("DVC_STAGE", "").rpartition(":")[2] != stage:
        return None
    return json.loads(Path(".dvc/tmp/rwlock").read_bytes())["write"][os.path.abspath(out)]["pid"]


def exit_with_dvc(stage: str, out: str) -> None:
    if pid := dvc_pid(stage, out):
        exit_with(pid)
