"""`mmpred ui`: Prefect's server, the deployments and MLflow's UI, started and stopped together."""

import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx

from flows.prefect_server import prefect_server
from mmpred_models.errors import InputError
from mmpred_radar.views.ports import HOST, listen
from tasks.publishing import store
from tasks.runtime.watchdog import OWNER, kill_with_descendants
from tasks.runtime.workspace import digest, state_folder

POLL_S = 2
SWEEP_S = 15


@contextmanager
def mlflow_ui(project: Path, port: int) -> Iterator[None]:
    with store.open_store(project):  # Creates the database under the lock that publishers hold.
        pass
    log = state_folder(project, "logs") / "mlflow.log"
    command = [sys.executable, "-m", "flows.guard", sys.executable, "-m", "mlflow", "server"]
    command += ["--backend-store-uri", store.tracking_uri(project), "--no-serve-artifacts"]
    command += ["--host", HOST, "--port", str(port), "--workers", "1"]
    with log.open("w") as output:
        server = subprocess.Popen(
            command,
            cwd=project,
            env=os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        while not _answers(port):
            if server.poll() is not None:
                raise InputError(f"MLflow's UI did not start. See {log}.")
            time.sleep(0.1)
        yield
    finally:
        if server.poll() is None:
            kill_with_descendants(server.pid)
        server.wait()


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


@contextmanager
def closing_abandoned_runs(project: Path, own_server: bool) -> Iterator[None]:
    """From start to end, since a run's process can be killed at any time."""
    from mlflow.exceptions import MlflowException

    from flows.abandoned import close_abandoned_runs

    stop = threading.Event()

    def sweep() -> None:
        with suppress(httpx.HTTPError, MlflowException):  # A server of the user's may be away.
            close_abandoned_runs(project, own_server)

    def keep_sweeping() -> None:
        sweep()
        while not stop.wait(SWEEP_S):
            sweep()

    threading.Thread(target=keep_sweeping, daemon=True).start()
    try:
        yield
    finally:
        stop.set()
        sweep()


def _serve_forms(project: Path, own_server: bool, mlflow_address: str) -> None:
    import anyio
    from prefect.runner import Runner
    from prefect.settings import get_current_settings
    from prefect.types.entrypoint import EntrypointType

    from flows import forms

    # On a shared server, another project's `mmpred ui` must not take this one's runs.
    whose = "" if own_server else f"-{digest([socket.gethostname(), project])[:6]}"
    runner = Runner("mmpred", query_seconds=POLL_S)
    for flow in (forms.run, forms.ablate):
        runner.add_flow(flow, flow.name + whose, entrypoint_type=EntrypointType.MODULE_PATH)
    named = f" (run{whose} and ablate{whose})" if whose else ""
    print(f"Prefect: {get_current_settings().ui_url}/deployments{named}")
    print(f"MLflow:  {mlflow_address}\nPress Ctrl-C to stop.", flush=True)
    anyio.run(runner.start)


def serve(project: Path, prefect_port: int, mlflow_port: int) -> None:
    if not store.IS_REMOTE:
        with listen(mlflow_port, "--mlflow-port") as free:
            mlflow_port = free.getsockname()[1]
    os.environ[OWNER] = str(os.getpid())
    with prefect_server(project, prefect_port) as own_server, ExitStack() as stack:
        from flows import links

        if not store.IS_REMOTE:
            stack.enter_context(mlflow_ui(project, mlflow_port))
            links.move_links(project, f"http://{HOST}:{mlflow_port}", earlier_too=own_server)
        with closing_abandoned_runs(project, own_server):
            _serve_forms(project, own_server, links.mlflow_address(project))
