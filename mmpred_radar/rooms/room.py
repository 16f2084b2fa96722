"""A radar's frames in; everyone in view out, each with a forecast."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from mmpred_models.body.skeleton import HUMAN36M
from mmpred_models.errors import InputError
from mmpred_models.forecast import Forecast
from mmpred_models.forecaster import Forecaster
from mmpred_models.places.straight import Course, continued
from mmpred_radar.arrays import Array
from mmpred_radar.captures.radar import Radar
from mmpred_radar.rooms.crops import Crops
from mmpred_radar.rooms.following import Follower, Moment, Tracked
from mmpred_radar.rooms.paths import along
from mmpred_radar.rooms.person import Person
from mmpred_radar.rooms.strides import in_stride
from mmpred_radar.rooms.zones import Zone

MOST_ZONES = 100


class Room(Follower):
    """Follows everyone in view of one radar, which must stand still."""

    def __init__(
        self,
        forecaster: Forecaster,
        radar: Radar,
        *,
        zones: Iterable[Zone] = (),
        samples: int = 10,
        seed: int = 0,
        learn_routes: bool = True,
    ) -> None:
        if not isinstance(radar, Radar):
            raise InputError(f"radar must be a Radar, such as capture.radar, not {radar!r}")
        super().__init__(forecaster.require_radar().spec, radar, learn_routes)
        self.forecaster, self.zones, self.samples, self.seed = (
            forecaster,
            list(zones),
            samples,
            seed,
        )
        if radar.simulated:
            source = replace(self.spec.source, marks=[*self.spec.marks, "on a simulated capture"])
            self.spec = replace(self.spec, source=source)
        forecaster.noise(samples, seed)  # Bad arguments fail now, not a second later.
        check_zones(self.zones)
        self.people: list[Person] = []
        """As of the last `push`."""
        self._crops = Crops(forecaster)
        self._infers_steps = self.spec.sensor.any_radar and self.spec.skeleton == HUMAN36M
        self._last_moving: dict[int, tuple[Forecast, Array]] = {}
        """Each person's last forecast while they moved, and their track's place then."""

    def push(self, points: ArrayLike, frame: int | None = None) -> list[Person]:
        """Take a frame (points, 5) as the radar gives it, and say who is there.

        Give the radar's `frame` counter, and lost frames and restarts are allowed for. Between the
        model's frames, a faster radar gets the last answer again.
        """
        if moment := self.track(points, frame):
            [self.people] = self.forecast([moment])
        return list(self.people)

    def forecast(self, moments: Sequence[Moment]) -> list[list[Person]]:
        """The costly half, for moments in their order. Some may be left out, to catch up."""
        wanted = [
            each
            for moment in moments
            for each in moment.people
            if each.clouds and (each.state == "moving" or each.id not in self._last_moving)
        ]
        fresh = dict(zip(map(id, wanted), self._predict(wanted), strict=True))
        found = []
        for moment in moments:
            found.append([self._person(each, fresh.get(id(each))) for each in moment.people])
            for gone in self._last_moving.keys() - {each.id for each in moment.people}:
                del self._last_moving[gone]
        return found

    def _predict(self, people: list[Tracked]) -> list[Forecast]:
        if not people:
            return []
        lifts_m = [each.lift_m for each in people]
        windows = self._crops.of([each.clouds or [] for each in people], lifts_m)
        forecast = self.forecaster.predict_cropped(windows, self.samples, self.seed)
        forecast.position[..., 2] -= np.reshape(lifts_m, (-1, 1))
        forecast.path[..., 2] -= np.reshape(lifts_m, (-1, 1, 1))
        # A track knows a traveller's speed better than one window does.
        travelling = np.array([each.travelling for each in people])
        own_path = self.forecaster.has_path & (forecast.familiar | ~travelling)
        if not own_path.all():
            places, velocities = zip(*((each.place, each.velocity) for each in people), strict=True)
            straight = self._continued(forecast, np.array(places), np.array(velocities))
            for name in ("position", "path", "path_radius"):
                getattr(forecast, name)[~own_path] = getattr(straight, name)[~own_path]
        return [forecast.window(index) for index in range(len(people))]

    def _continued(self, forecast: Forecast, places: Array, velocities: Array) -> Forecast:
        course = Course(places.astype(np.float32), velocities.astype(np.float32))
        poses = forecast.history, forecast.futures, forecast.weights
        return replace(forecast, **continued(np, course, *poses, self.spec.period_s)._asdict())

    def _held(self, tracked: Tracked) -> Forecast:
        """With no points to read, the last pose that was read is kept."""
        last, place = self._last_moving[tracked.id]
        pose = last.history[0, -1]
        held = replace(
            last.window(0),
            futures=np.broadcast_to(pose, last.futures.shape).copy(),
            history=np.broadcast_to(pose, last.history.shape).copy(),
            seen=np.array([False]),
        )
        middle = last.position[0, -1] + (*(tracked.place - place)[:2], pose[:, 2].mean())
        return self._continued(held, middle[None], tracked.velocity[None])

    def _person(self, tracked: Tracked, fresh: Forecast | None) -> Person:
        if tracked.clouds is None:
            return Person(tracked.id, tracked.state, tracked.place.astype(np.float32))
        is_first = tracked.id not in self._last_moving
        if fresh and (is_first or (tracked.state == "moving" and len(tracked.clouds[-1]))):
            self._last_moving[tracked.id] = fresh.window(0), tracked.place
        forecast = fresh if fresh and tracked.state == "moving" else self._held(tracked)
        period_s, inferred = self.spec.period_s, False
        if tracked.route:
            forecast = along(tracked.route, forecast, self.spec.sensor.any_radar)
            if inferred := self._infers_steps:
                forecast = in_stride(forecast, tracked.route.strides, tracked.floor_m, period_s)
        zones = {zone.name: zone.entry(forecast, period_s) for zone in self.zones}
        return Person(
            tracked.id, tracked.state, forecast.position[0, -1], forecast, zones, inferred
        )


def check_zones(zones: list[Zone]) -> None:
    if len(zones) > MOST_ZONES:
        raise InputError(f"there are {len(zones)} zones; the limit is {MOST_ZONES}")
    names = set()
    for zone in zones:
        if not isinstance(zone, Zone):
            raise InputError(
                f"a zone must be a Zone, such as Zone('door', (0, 1), (2, 3)): {zone!r}"
            )
        if zone.name in names:
            raise InputError(f"two zones are named {zone.name!r}")
        names.add(zone.name)
