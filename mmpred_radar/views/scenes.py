"""A room at one moment, as plain data that the page and the GIF both draw."""

from collections import deque
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mmpred_models.forecast import Forecast
from mmpred_radar.motion.bodies import ANKLE_HEIGHT_M
from mmpred_radar.rooms.floor import USUAL_RADAR_HEIGHT_M
from mmpred_radar.rooms.following import Moment
from mmpred_radar.rooms.person import Person
from mmpred_radar.rooms.room import Room
from mmpred_radar.rooms.zones import Zone

Scene = dict[str, Any]
SHOWN_POINTS = 1000
SHOWN_PATHS, SHOWN_POSES = 10, 3
REMEMBERED_FEET = 200
FARTHEST_DRAWN_M = 30


def _centimetres(values: ArrayLike) -> Any:
    return np.asarray(values, float).round(2).tolist()


def zone_boxes(zones: list[Zone]) -> list[dict[str, Any]]:
    limits = -FARTHEST_DRAWN_M, FARTHEST_DRAWN_M
    return [
        {"name": zone.name, "box": np.clip([zone.x, zone.y, zone.z], *limits).tolist()}
        for zone in zones
    ]


def described(person: Person, forecast: Forecast) -> str:
    x, y, _ = person.position
    parts = [f"Person {person.id}: {person.state}, at x {x:.1f}, y {y:.1f} m"]
    if person.steps_inferred:
        parts.append("walking, with steps inferred from their path")
    if not forecast.familiar[0]:
        parts.append("unfamiliar to the model, so the pose is unreliable")
    for name, entry in person.zones.items():
        if entry.warning:
            soon = f"may enter {name} in {entry.in_s:.1f} s ({entry.probability:.0%})"
            parts.append(soon if entry.in_s else f"in {name}")
    return "; ".join(parts) + "."


def _body(person: Person, forecast: Forecast) -> Scene:
    paths = forecast.path[0, :SHOWN_PATHS]
    return {
        "id": person.id,
        "state": person.state,
        "familiar": bool(forecast.familiar[0]),
        "text": described(person, forecast),
        "pose": _centimetres(forecast.history[0, -1] + person.position),
        "futures": _centimetres(forecast.futures[0, :SHOWN_POSES, -1] + paths[:SHOWN_POSES, -1:]),
        "paths": _centimetres(paths),
        "weights": _centimetres(forecast.weights[0, :SHOWN_PATHS] / forecast.weights[0, 0]),
        "region": _centimetres([*forecast.mean_path[0, -1, :2], forecast.path_radius[0, -1]]),
    }


class Scenes:
    """The floor is where the radar's height puts it or, if that is unknown, under people's feet."""

    def __init__(self) -> None:
        self.feet: deque[float] = deque(maxlen=REMEMBERED_FEET)

    def of(self, room: Room, label: str, moment: Moment, people: list[Person]) -> Scene:
        bodies = [_body(person, person.forecast) for person in people if person.forecast]
        self.feet.extend(min(joint[2] for joint in body["pose"]) for body in bodies)
        floor = -(room.spec.radar_height_m or USUAL_RADAR_HEIGHT_M)
        if room.radar.height_m is not None:
            floor = -room.radar.height_m
        elif self.feet:
            floor = median(self.feet) - ANKLE_HEIGHT_M
        count = {0: "nobody", 1: "1 person"}.get(len(people), f"{len(people)} people")
        missed = f", and {moment.unfollowed} more past the limit" * bool(moment.unfollowed)
        chances = {
            zone.name: max((each.zones[zone.name].probability for each in people), default=0.0)
            for zone in room.zones
        }
        return {
            "label": f"{label}: {count} in view{missed}.",
            "floor": round(floor, 2),
            "cloud": _centimetres(moment.cloud[:: len(moment.cloud) // SHOWN_POINTS + 1, :3]),
            "people": bodies,
            "chances": list(chances.values()),
        }
