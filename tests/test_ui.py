"""`mmpred ui`, in a real browser."""

import socket

from playwright.sync_api import expect

expect.set_options(timeout=90_000)


def launch(page, prefect, name, override):
    page.goto(f"{prefect}/deployments")
    page.get_by_role("link", name="run", exact=True).first.click()


def test_a_port_in_use_is_explained(trained):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        output = trained.run(
            "mmpred", "ui", "--prefect-port", str(taken.getsockname()[1]), fails=True
        )
    assert "Choose another with --prefect-port" in output
