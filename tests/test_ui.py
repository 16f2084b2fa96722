"""`mmpred ui`, in a real browser."""

import os
import re
import signal
import socket
import sqlite3
from contextlib import closing

import httpx
import psutil
from helpers import wait_for
from playwright.sync_api import expect

PATIENCE_MS = 120_000
ANY_PORTS = ("--prefect-port", "0", "--mlflow-port", "0")
ENDLESS = "pose.training.epochs"
FILES = {
    "steps.yaml": "{description: A test., set: {forecasters.gst.sampling.steps: 5}}",
    "more-steps.yaml": "{description: A test., set: {forecasters.gst.sampling.steps: 9}}",
    "study.yaml": f"{{description: A test., variants: {{slow: {{{ENDLESS}: 8000}}}}}}",
}


def launch(page, deployments, deployment, name, **fields):
    """Fills in the form, clicks Submit once, and opens the new run's page."""
    page.goto(deployments)
    page.get_by_role("link", name=deployment, exact=True).first.click()
    page.get_by_role("button", name="Run", exact=True).click()
    page.get_by_role("menuitem", name="Custom run").click()
    page.get_by_role("textbox", name="Run Name").fill(name)
    for field, value in fields.items():
        group = page.get_by_text(f"{field} (Optional)", exact=True).locator(
            "xpath=following::*[self::fieldset or @role='group'][1]"
        )
        for item in value if isinstance(value, list) else [value]:
            if isinstance(value, list):
                count = group.get_by_role("textbox").count()
                group.get_by_role("button", name="Add item").click()
                expect(group.get_by_role("textbox")).to_have_count(count + 1)
            group.get_by_role("textbox").last.fill(item)
    with page.expect_response("**/create_flow_run") as answer:
        page.get_by_role("button", name="Submit").click()
    assert answer.value.status == 201
    page.goto(deployments.replace("deployments", f"runs/flow-run/{answer.value.json()['id']}"))
    return page.url


def prefect_states(project, table):
    with closing(sqlite3.connect(project.path / ".mmpred/prefect/prefect.db")) as database:
        query = f"select name, state_type from {table} where state_type != 'SCHEDULED'"
        return database.execute(query).fetchall()


def check_a_run_from_the_form(project, page, ui, deployments, mlflow):
    presets = ["steps.yaml", "more-steps.yaml"]
    flow_run = launch(page, deployments, "run", "from the form", more_presets=presets)
    log = page.get_by_role("log")

    def last_lines():
        """Only the lines in view are on the page."""
        page.wait_for_timeout(500)
        log.evaluate("log => log.scrollTo(0, log.scrollHeight)")
        return log.inner_text()

    wait_for(lambda: "simulated, test: ADE" in last_lines())
    page.goto("about:blank")  # The run's live graph would take a core from it.
    wait_for(lambda: "Report: runs/from-the-form" in ui.output())

    def open_artifact(key):
        page.goto(flow_run)
        page.get_by_role("tab", name="Artifacts").click()
        page.get_by_role("heading", name=key, exact=True).click()

    open_artifact("metrics")
    ade = project.json("runs/from-the-form/metrics.json")["test"]["ade"]
    expect(page.get_by_role("cell", name=f"{ade:.4f}").first).to_be_visible()
    open_artifact("mlflow")
    link = page.get_by_role("link", name="This run in MLflow").get_attribute("href")
    assert link.startswith(mlflow)
    page.goto(link)
    expect(page.get_by_role("heading", name="from-the-form")).to_be_visible()
    assert ("from-the-form", "COMPLETED") in prefect_states(project, "flow_run")

    found = httpx.get(f"{mlflow}/api/2.0/mlflow/runs/get?run_id={re.split('[/?]', link)[-2]}")
    first_stage = (project.path / "runs/from-the-form/logs/manifest.log").stat().st_mtime
    assert 0 < first_stage - found.json()["run"]["info"]["start_time"] / 1000 < 120

    page.goto(link.partition("/runs/")[0] + "/runs")
    expect(page.get_by_text("2 matching runs")).to_be_visible()
    page.get_by_role("checkbox", name="Select all runs").click()
    page.get_by_role("button", name="Compare").click()
    steps = re.compile(r"forecasters.gst.sampling.steps (9 2|2 9)")
    expect(page.get_by_role("row", name=steps)).to_be_visible()
    expect(page.locator(".parcoords .axis-title").last).to_have_text("test.ade")


def check_that_a_busy_server_takes_every_submission(api):
    """For a time to come, so that none runs."""
    later = {"type": "SCHEDULED", "state_details": {"scheduled_time": "2999-01-01T00:00:00Z"}}
    with httpx.Client(base_url=api, timeout=120) as client:
        route = f"/deployments/{client.get('/deployments/name/run/run').json()['id']}"
        answers = [
            client.post(f"{route}/create_flow_run", json={"state": later}) for _ in range(40)
        ]
    assert {answer.status_code for answer in answers} == {201}


def check_that_given_servers_are_used(project, api, deployments, mlflow):
    given = os.environ | {"PREFECT_API_URL": api, "MLFLOW_TRACKING_URI": mlflow}
    with project.start("mmpred", "ui", *ANY_PORTS, env=given) as guest:
        wait_for(lambda: "Ctrl-C" in guest.output())
        assert re.findall(r"http://\S+", guest.output()) == [deployments, mlflow]
        its_own = re.search(r"run-\w+", guest.output())[0]
        assert httpx.get(f"{api}/deployments/name/run/{its_own}").is_success
        os.killpg(guest.pid, signal.SIGINT)
        guest.wait(60)
    assert "Traceback" not in guest.output()


def test_from_the_forms_to_a_comparison_in_mlflow(project, browser):
    for name, text in FILES.items():
        (project.path / name).write_text(text)
    project.run("mmpred", "run", "--name", "typed")
    expect.set_options(timeout=PATIENCE_MS)
    page = browser.new_page(viewport={"width": 1600, "height": 1000})
    page.set_default_timeout(PATIENCE_MS)

    def trains(run):
        return "Epoch 2/" in project.text(f"runs/{run}/logs/train_pose.log")

    with project.start("mmpred", "ui", *ANY_PORTS) as ui:
        wait_for(lambda: "Ctrl-C" in ui.output())
        deployments, mlflow = re.findall(r"http://\S+", ui.output())
        api = deployments.replace("deployments", "api")
        assert project.listening() == {"127.0.0.1"}
        assert prefect_states(project, "flow_run") == [("typed", "COMPLETED")]
        links = httpx.post(f"{api}/artifacts/filter", json={}).json()
        assert [f"({mlflow}/" in each["data"] for each in links if each["key"] == "mlflow"] == [
            True
        ]
        check_a_run_from_the_form(project, page, ui, deployments, mlflow)
        page.goto("about:blank")
        check_that_given_servers_are_used(project, api, deployments, mlflow)

        fields = {"study_file": "study.yaml", "overrides": ["seed=3"]}
        study = launch(page, deployments, "ablate", "cancelled", **fields)
        page.goto("about:blank")
        wait_for(lambda: trains("cancelled/slow-seed3"))
        training = [each for each in project.processes() if "tasks.train_pose" in each.cmdline()]
        check_that_a_busy_server_takes_every_submission(api)
        launch(page, deployments, "run", "left-running", overrides=[f"{ENDLESS}=8000"])

        page.goto(study)
        page.get_by_role("button", name="Open menu").first.click()
        page.get_by_role("menuitem", name="Cancel").click()
        page.get_by_role("button", name=re.compile("Confirm|Cancel (Flow )?Run", re.I)).click()
        assert training
        assert not psutil.wait_procs(training, 60)[1]
        page.goto("about:blank")
        assert not (project.path / "runs/cancelled/slow-seed3/data/pose").exists()
        wait_for(lambda: ("cancelled", "KILLED") in project.mlflow_runs())

        wait_for(lambda: trains("left-running"))
        os.killpg(ui.pid, signal.SIGHUP)  # The terminal closes.
        ui.wait(60)
        wait_for(lambda: not project.processes(), 10)
    for table in ("flow_run", "task_run"):
        assert not [run for run in prefect_states(project, table) if run[1].endswith("ING")]
    assert "Traceback" not in ui.output()


def test_a_port_in_use_is_explained(trained):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        output = trained.run("mmpred", "ui", "--prefect-port", port, fails=True)
    assert "Choose another with --prefect-port" in output
