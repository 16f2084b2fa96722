"""A capture's scenes as a file: the room's page with a play button, or a GIF."""

from pathlib import Path
from statistics import median

from mmpred_radar.rooms.following import Moment
from mmpred_radar.rooms.person import Person
from mmpred_radar.rooms.room import Room
from mmpred_radar.views.gif import write_gif
from mmpred_radar.views.pages import render
from mmpred_radar.views.scenes import Scene, Scenes, zone_boxes

SUFFIXES = (".html", ".gif")
MOST_SCENES = 1200


class Animation:
    """It starts when someone first comes into view or, if nobody ever does, at the start."""

    def __init__(self, room: Room, source: str) -> None:
        self.room, self.source, self.maker = room, source, Scenes()
        self.scenes: list[Scene] = []
        self.anyone, self.first_label = False, ""

    def add(self, label: str, moment: Moment, people: list[Person]) -> None:
        if people and not self.anyone:
            self.anyone, self.scenes = True, []
        if not self.scenes:
            self.first_label = label
        if len(self.scenes) < MOST_SCENES:
            self.scenes.append(self.maker.of(self.room, label, moment, people))

    def summary(self) -> str:
        moments = f"{len(self.scenes):,} moments from {self.first_label}"
        return moments if self.anyone else f"the points alone, as nobody was in view: {moments}"

    def write(self, path: Path) -> None:
        spec, zones = self.room.spec, zone_boxes(self.room.zones)
        floor = median(scene["floor"] for scene in self.scenes)
        scenes = [scene | {"floor": floor} for scene in self.scenes]
        if path.suffix.lower() == ".gif":
            write_gif(path, scenes, zones, spec)
            return
        values = {"title": self.source, "marks": spec.marks, "spec": spec, "zones": zones}
        path.write_text(render("room.html", **values, scenes=scenes), encoding="utf-8")
