"""A page on 127.0.0.1 that shows a room as it is now."""

import json
import threading
import uuid
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from mmpred_models.spec import DataSpec
from mmpred_radar.rooms.following import Moment
from mmpred_radar.rooms.person import Person
from mmpred_radar.rooms.room import Room
from mmpred_radar.rooms.zones import Zone
from mmpred_radar.views.pages import render
from mmpred_radar.views.ports import HOST, listen
from mmpred_radar.views.scenes import Scene, Scenes, zone_boxes


class View(ThreadingHTTPServer):
    def __init__(self, port: int, spec: DataSpec, zones: list[Zone], source: str) -> None:
        super().__init__((HOST, port), Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listen(port, "--port")
        self.run = uuid.uuid4().hex
        """A tab that is left open finds a later run on this port, and must load its page."""
        values = {"marks": spec.marks, "spec": spec, "zones": zone_boxes(zones), "run": self.run}
        self.page = render("room.html", title=f"mmpred live: {source}", scenes=None, **values)
        self.maker = Scenes()
        self.scene: Scene = {"label": "Waiting for frames."}
        self.address = f"http://{HOST}:{self.socket.getsockname()[1]}/"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def show(self, room: Room, label: str, moment: Moment, people: list[Person]) -> None:
        self.scene = self.maker.of(room, label, moment, people)

    def clear(self, reason: str) -> None:
        self.scene = {"label": f"No frames: {reason}."}

    def end(self) -> None:
        self.scene = self.scene | {"notice": "The replay has ended. This is its last frame."}

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser tab that closes mid-answer is no news."""


class Handler(BaseHTTPRequestHandler):
    server: View

    def do_GET(self) -> None:
        # Another site's page could otherwise point its own name here and watch the room.
        if self.headers.get("Host", "").partition(":")[0] not in (HOST, "localhost"):
            self.send_error(HTTPStatus.FORBIDDEN)
        elif self.path == "/":
            self._send("text/html; charset=utf-8", self.server.page)
        elif self.path == "/scene":
            self._send("application/json", json.dumps(self.server.scene | {"run": self.server.run}))
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def _send(self, content_type: str, text: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", content_type)
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        """The page asks many times a second."""
