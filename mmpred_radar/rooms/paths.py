"""A walker's route, as a forecast's paths. Places on the floor are complex numbers, x + iy."""

from dataclasses import replace

import numpy as np

from mmpred_models.forecast import Forecast
from mmpred_models.places.straight import fan
from mmpred_radar.arrays import Array, ComplexArray
from mmpred_radar.tracking.routes import Route

LEARNT_SHARE = 0.3
"""Of a walker's own way, for a model that has learnt walking. Chosen on real walkers."""


def _on_the_floor(places: ComplexArray, heights: Array) -> Array:
    return np.stack([places.real, places.imag, heights], -1, dtype=np.float32)


def shared_out(paths: ComplexArray, chances: Array, weights: Array) -> ComplexArray:
    """(samples, frames): a path for each weight, from paths that have those chances.

    The paths are lined up along the way in which their ends differ most. Each future takes
    the mean of its own share of that line, and the likeliest takes the middle. So the mean stays.
    """
    ends = paths[:, -1] - chances @ paths[:, -1]
    lined_up = np.argsort((ends * np.exp(-0.5j * np.angle(chances @ ends**2))).real)
    seats = np.r_[np.arange(1, len(weights), 2)[::-1], np.arange(0, len(weights), 2)]
    ours, theirs = weights[seats].clip(min=1e-6), chances[lined_up]
    our_ends, their_ends = (ours.cumsum() / ours.sum())[:, None], theirs.cumsum()
    starts = np.maximum(our_ends - ours[:, None] / ours.sum(), their_ends - theirs)
    overlaps = (np.minimum(our_ends, their_ends) - starts).clip(min=0)
    shares = overlaps / overlaps.sum(1, keepdims=True)
    return (shares @ paths[lined_up])[seats.argsort()]


def along(route: Route, forecast: Forecast, knows_walking: bool) -> Forecast:
    """One window's forecast, with the route's places on the floor and its own heights."""
    weights, paths = forecast.weights.astype(float), route.paths.copy()
    if knows_walking:
        learnt = (forecast.mean_path[0] - forecast.position[0, -1])[:, :2] @ (1, 1j)
        paths[0] += LEARNT_SHARE * (route.past[-1] + learnt - paths[0])
    aside = (fan(np, weights)[0] @ (1, 1j))[:, None] * route.drift_m
    ground = shared_out(paths, route.weights, weights[0]) + aside
    return replace(
        forecast,
        position=_on_the_floor(route.past, forecast.position[0, :, 2])[None],
        path=_on_the_floor(ground, forecast.path[0, ..., 2])[None],
        path_radius=route.radius_m.astype(np.float32)[None],
    )
