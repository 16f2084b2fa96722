"""A radar's frames in; everyone in view out, each with the window that a model would read."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mmpred_models.arguments import frame_number, one_frame
from mmpred_models.clouds.windowing import LONGEST_GAP_S, Retimer
from mmpred_models.spec import DataSpec
from mmpred_radar.arrays import Array
from mmpred_radar.captures.fitness import level
from mmpred_radar.captures.radar import Radar
from mmpred_radar.rooms.floor import Floor
from mmpred_radar.tracking.routes import Route, Routes
from mmpred_radar.tracking.track import State
from mmpred_radar.tracking.tracker import Tracker
from mmpred_radar.tracking.windows import Windows


class Tracked(NamedTuple):
    """One person at one moment, before their forecast is made."""

    id: int
    state: State
    place: Array
    """(3,): the middle of their points."""
    velocity: Array
    travelling: bool
    clouds: list[Array] | None
    """Their window, once there is one."""
    route: Route | None
    """If they are walking."""
    floor_m: float
    lift_m: float
    """As `Floor` had them at that moment."""


class Moment(NamedTuple):
    """One of the model's frames."""

    segment: int
    frame: int
    cloud: Array
    """All of its points, levelled."""
    people: list[Tracked]
    unfollowed: int
    ready: bool
    """Whether a whole window's frames have come since the last break."""


class Follower:
    """The half of a `Room` that needs no model, only the shapes of one."""

    def __init__(self, spec: DataSpec, radar: Radar, learn_routes: bool = True) -> None:
        self.spec, self.radar = spec, radar
        period_s, has_doppler = self.spec.period_s, radar.has_doppler
        self._retimer = Retimer(radar.period_s, period_s)
        self._tracker = Tracker(period_s, radar.height_m, has_doppler)
        self._windows = Windows(self.spec.radar_frames, period_s, self.spec.points)
        self._routes = Routes(period_s, self.spec.history, self.spec.future, learn_routes)
        self._floor = Floor(radar, spec.sensor)

    @property
    def unfollowed(self) -> int:
        """How many more people are in view than the limit allows."""
        return self._tracker.unfollowed

    def interrupt(self) -> None:
        """Frames were lost, and the counter may not show it."""
        self._retimer.last = None

    def track(self, points: ArrayLike, frame: int | None = None) -> Moment | None:
        """The cheap half of `push`, which no frame may skip. None between the model's frames."""
        cloud, frame = level(one_frame(points), self.radar), frame_number(frame)
        retimer, tracker = self._retimer, self._tracker
        last, segment = retimer.last, retimer.segment
        ticks = list(retimer.push(cloud, frame))
        if retimer.segment != segment and segment >= 0:
            missed = retimer.first - last if last is not None else 0
            tracker.wait(max(LONGEST_GAP_S, min(missed, 10**9) * self.radar.period_s))
            self._windows.frames.clear()
            self._routes.interrupt()
        for tick in ticks:
            furniture = tracker.step(tick.points)
            self._windows.push(tick.points[~furniture], tracker.people, tracker.candidates)
            routes = self._routes.step(tracker.people)
        if not ticks:
            return None
        moving = [track for track in tracker.people if track.state == "moving"]
        self._floor.learn(
            [track.motion.height_m for track in moving if track.id in routes],
            [track.motion.height_m for track in moving if track.id not in routes],
        )
        ready = self._windows.full
        people = [
            Tracked(
                track.id,
                track.state,
                np.array([*track.motion.place, track.motion.height_m]),
                track.motion.velocity * (track.state != "still"),
                track.travelling,
                self._windows.of(track.id) if ready else None,
                routes.get(track.id),
                self._floor.z_m,
                self._floor.lift_m,
            )
            for track in tracker.people
        ]
        return Moment(*ticks[-1], people, tracker.unfollowed, ready)
