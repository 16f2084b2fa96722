"""`mmpred ui`, in a real browser."""

import os
import re
import signal
import socket
from contextlib import suppress

import psutil
from helpers import wait_for
from playwright.sync_api import TimeoutError as BrowserTimeoutError
from playwright.sync_api import expect

PATIENCE_MS = 120_000


def submit(page):
    """The new run's id. On a busy machine a click can come to nothing, and then this is None."""
    with suppress(BrowserTimeoutError):
        with page.expect_request("**/create_flow_run", timeout=15_000) as sent:
            page.get_by_role("button", name="Submit").click()
        answer = sent.value.response()
        return answer.ok and answer.json()["id"]


def launch(page, deployments, name, override):
    page.goto(deployments)
    page.get_by_role("link", name="run", exact=True).first.click()
    page.get_by_role("button", name="Run", exact=True).click()
    page.get_by_role("menuitem", name="Custom run").click()
    page.get_by_role("button", name="Select dataset").click()
    page.get_by_role("option", name="simulated").click()
    page.get_by_role("button", name="Add item").click()
    page.get_by_role("tabpanel", name="Form").get_by_role("textbox").first.fill(override)
    page.get_by_role("textbox", name="name (Optional)").fill(name)
    run = wait_for(lambda: submit(page))
    page.goto(deployments.replace("deployments", f"runs/flow-run/{run}"))
    return page.url


def test_from_the_form_to_a_comparison_in_mlflow(project, browser):
    project.run("dvc", "repro", "-s", "publish")
    expect.set_options(timeout=PATIENCE_MS)
    page = browser.new_page(viewport={"width": 1600, "height": 1000})
    page.set_default_timeout(PATIENCE_MS)
    with project.start("mmpred", "ui", "--prefect-port", "0", "--mlflow-port", "0") as ui:
        wait_for(lambda: "Ctrl-C" in ui.output())
        deployments, mlflow = re.findall(r"http://\S+", ui.output())
        assert project.listening() == {"127.0.0.1"}

        flow_run = launch(page, deployments, "from-the-form", "forecasters.gst.sampling.steps=9")
        expect(page.get_by_role("log")).to_contain_text("simulated, test: ADE")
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

        page.goto(link.partition("/runs/")[0] + "/runs")
        expect(page.get_by_text("2 matching runs")).to_be_visible()
        page.get_by_role("checkbox", name="Select all runs").click()
        page.get_by_role("button", name="Compare").click()
        expect(
            page.get_by_role("row", name=re.compile(r"forecasters.gst.sampling.steps (9 2|2 9)"))
        ).to_be_visible()

        launch(page, deployments, "cancelled", "samplers.proposals.training.epochs=8000")
        wait_for(lambda: "Epoch 2/" in project.text("runs/cancelled/logs/train_sampler.log"))
        training = [each for each in project.processes() if "tasks.train_sampler" in each.cmdline()]
        page.reload()
        page.get_by_role("button", name="Open menu").first.click()
        page.get_by_role("menuitem", name="Cancel").click()
        page.get_by_role("button", name=re.compile("Confirm|Cancel (Flow )?Run", re.I)).click()
        page.wait_for_timeout(1000)
        assert training
        assert not psutil.wait_procs(training, 60)[1]
        assert not (project.path / "runs/cancelled/data/sampler").exists()

        os.killpg(ui.pid, signal.SIGINT)
        ui.wait(60)
        wait_for(lambda: not project.processes(), 10)
    assert "Traceback" not in ui.output()


def test_a_port_in_use_is_explained(trained):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        output = trained.run("mmpred", "ui", "--prefect-port", port, fails=True)
    assert "Choose another with --prefect-port" in output
