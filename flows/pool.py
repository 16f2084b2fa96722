"""A study's cells on a Prefect work pool. Machines share results through a DVC remote."""

import itertools
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any
from uuid import UUID

import httpx
from prefect import flow, get_client
from prefect.client.schemas.actions import VariableCreate, WorkPoolCreate
from prefect.deployments import run_deployment
from prefect.exceptions import ObjectAlreadyExists, ObjectNotFound
from prefect.runtime import flow_run
from prefect.states import Crashed

from flows.pipeline import run_stages
from flows.project import code_digest, enter_project
from flows.study import Cell
from mmpred_models.core.errors import InputError
from mmpred_models.core.settings import Settings
from tasks.publishing.run_labels import RunLabels
from tasks.runtime.watchdog import OWNER, exit_with

POLL_S = 1
ATTEMPTS = 2
BEAT = "mmpred.beat"
START_PATIENCE = 3
"""A flow run first has to import Prefect and DVC, so it gets this many times as long."""


def _beat(run: UUID) -> None:
    with get_client(sync_client=True) as client:
        for count in itertools.count():
            with suppress(httpx.HTTPError):
                client.update_flow_run_labels(run, {BEAT: count})
            time.sleep(POLL_S)


@contextmanager
def claimed(key: str) -> Iterator[None]:
    """A lock that spans machines: a Prefect variable that names the flow run which holds it."""
    with get_client(sync_client=True) as client:
        while True:
            with suppress(ObjectAlreadyExists):
                client.create_variable(VariableCreate(name=key, value=flow_run.id))
                break
            with suppress(ObjectNotFound):
                holder = client.read_variable_by_name(key)
                state = holder and client.read_flow_run(UUID(str(holder.value))).state
                if state and state.is_final():
                    client.delete_variable_by_name(key)
            time.sleep(POLL_S)
        try:
            yield
        finally:
            with suppress(ObjectNotFound):
                client.delete_variable_by_name(key)


@flow(name="cell", flow_run_name="{labels[name]}")
def cell_flow(params: Settings, labels: dict[str, Any], code: str) -> None:
    """One run of a study, on a worker. `mmpred ablate --pool` starts these."""
    exit_with(int(os.environ[OWNER]))
    threading.Thread(target=_beat, args=(UUID(flow_run.id),), daemon=True).start()
    project = enter_project()
    if code_digest(project) != code:
        raise InputError("this worker's code differs from the study's. Install the same version.")
    run_stages(project, params, RunLabels(**labels), None, claimed)


def work(pool: str) -> None:
    """Take cells from `pool`, one at a time, until stopped."""
    import anyio
    from prefect.workers.process import ProcessWorker

    os.environ[OWNER] = str(os.getpid())
    template = ProcessWorker.get_default_base_job_template()
    with get_client(sync_client=True) as client:
        with suppress(ObjectAlreadyExists):
            client.create_work_pool(
                WorkPoolCreate(name=pool, type="process", base_job_template=template)
            )
        entrypoint = f"{__name__}.cell_flow"
        flow_id = client.create_flow(cell_flow)
        client.create_deployment(flow_id, pool, work_pool_name=pool, entrypoint=entrypoint)
    print(f"Taking cells from the pool {pool}. Press Ctrl-C to stop.", flush=True)
    anyio.run(ProcessWorker(pool, limit=1).start)


@dataclass
class Job:
    cell: Cell
    run: UUID
    attempt: int
    last_sign: object = None
    last_change: float = field(default_factory=time.monotonic)


@dataclass(frozen=True)
class Pool:
    project: Path
    name: str
    patience_s: float

    def _submit(self, cell: Cell, attempt: int) -> Job:
        given = {"params": cell.params, "labels": asdict(cell.labels)}
        given["code"] = code_digest(self.project)  # type: ignore[assignment]
        try:
            run: Any = run_deployment(f"cell/{self.name}", parameters=given, timeout=0)
        except ObjectNotFound as error:
            raise InputError(
                f"no worker has joined the pool {self.name}. Start one: mmpred worker {self.name}"
            ) from error
        return Job(cell, run.id, attempt)

    def _state(self, client: Any, job: Job) -> Any:
        """A killed worker tells nobody, so a run that falls silent is marked as crashed."""
        run = client.read_flow_run(job.run)
        sign = (run.state.type, beat := run.labels.get(BEAT))
        if sign != job.last_sign or (run.state.is_scheduled() and self._has_workers(client)):
            job.last_sign, job.last_change = sign, time.monotonic()
        patience_s = self.patience_s * (START_PATIENCE if beat is None else 1)
        if not run.state.is_final() and time.monotonic() - job.last_change > patience_s:
            lost: Any = Crashed(message=f"no worker answered for {patience_s:g} s")
            client.set_flow_run_state(job.run, lost, force=True)
            return lost
        return run.state

    def _has_workers(self, client: Any) -> bool:
        return any(each.status == "ONLINE" for each in client.read_workers_for_work_pool(self.name))

    def compute(self, cells: list[Cell]) -> dict[str, str]:
        """Fills the remote with the cells' results. Returns why each failed one did, by name."""
        jobs, failures = [self._submit(cell, 1) for cell in cells], dict[str, str]()
        print(f"Sent {len(jobs)} runs to the pool {self.name}", flush=True)
        with get_client(sync_client=True) as client:
            while jobs:
                time.sleep(POLL_S)
                for job in list(jobs):
                    if not (state := self._state(client, job)).is_final():
                        continue
                    jobs.remove(job)
                    name, why = (
                        job.cell.labels.name,
                        str(state.message).rpartition("InputError: ")[2],
                    )
                    if state.is_crashed() and job.attempt < ATTEMPTS:
                        print(f"{name}: {why}. Trying again.", flush=True)
                        jobs.append(self._submit(job.cell, job.attempt + 1))
                        continue
                    print(f"{name}: {state.name}", flush=True)
                    failures |= {} if state.is_completed() else {name: why}
        return failures
