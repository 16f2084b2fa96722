"""The Prefect flow that runs dvc.yaml's graph: one task per stage."""

import json
import re
from contextlib import closing
from pathlib import Path
from typing import Any
from uuid import UUID

from prefect import flow, get_client, get_run_logger, task
from prefect.artifacts import (
    create_progress_artifact,
    create_table_artifact,
    update_progress_artifact,
)
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run
from prefect.states import Completed

from flows import presence, runs, stages
from flows.links import show_mlflow_link
from mmpred_models.settings.annotations import Settings
from tasks.publishing.run_labels import RunLabels
from tasks.reporting.terminal import metrics_rows

PROGRESS = re.compile(r"\w+ (\d+)/(\d+):")


@task(task_run_name="{name}", cache_policy=NO_CACHE, persist_result=False)
def stage(graph: stages.Graph, name: str) -> Any:
    logger, bar = get_run_logger(), None

    def show(line: str) -> None:
        nonlocal bar
        logger.info("%s", line)
        if done := PROGRESS.match(line):
            bar = bar or create_progress_artifact(0, description=name)
            update_progress_artifact(bar, 100 * int(done[1]) / int(done[2]))  # type: ignore[arg-type]

    print(f"[{name}]", flush=True)
    if graph.reproduce(name, show):
        return None
    print("From the cache", flush=True)
    return Completed(name="Cached")


def show_table(key: str, rows: list[list[str]]) -> None:
    create_table_artifact([dict(zip(rows[0], row, strict=True)) for row in rows[1:]], key=key)


def announce(project: Path, name: str) -> None:
    """Tell Prefect what this flow run is called, and which process to hold to account for it."""
    with get_client(sync_client=True) as client:
        run = UUID(flow_run.id)
        client.set_flow_run_name(run, name)
        client.update_flow_run_labels(run, {presence.LABEL: presence.this_process(project)})


def reproduce_through(
    workspace: Path, last: str | None = None, claim: stages.Claim | None = None
) -> None:
    """Call inside a flow."""
    done: dict[str, Any] = {}
    with closing(stages.Graph(workspace, claim)) as graph:
        for name, needs in graph.plan(last).items():
            done[name] = stage(graph, name, wait_for=[done[n] for n in needs], return_state=True)
            done[name].result()


def run_stages(
    project: Path,
    params: Settings,
    labels: RunLabels,
    raw: Path | None,
    claim: stages.Claim | None = None,
) -> Path:
    """Call inside a flow. Returns the finished run's folder."""
    announce(project, labels.name)
    with runs.workspace(project, params, labels, raw) as workspace:
        reproduce_through(workspace, claim=claim)
    folder = runs.run_folder(project, labels.name)
    published = json.loads((folder / "data/published.json").read_bytes())
    show_table("metrics", metrics_rows(folder))
    show_mlflow_link(project, published["experiment"], published["run"], "This run in MLflow")
    return folder


variant_flow = flow(name="variant", flow_run_name="{labels.name}", validate_parameters=False)(
    run_stages
)
