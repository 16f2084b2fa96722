"""A walker's route, as a forecast's paths. Places on the floor are complex numbers, x + iy."""

from dataclasses import replace

import numpy as np

from mmpred_models.forecast import Forecast
from mmpred_models.places.straight import fan
from mmpred_radar.arrays import Array, ComplexArray
from mmpred_radar.tracking.routes import Route

# With these, the region held nine in ten places of real walkers, and of made-up ones.
PLACE_RADIUS_M = 0.15
OWN_WAY_DRIFT_M_S = 0.62
"""How fast the 90% region grows where nothing is remembered."""
SPREADS = 1.2
"""And how far it reaches beyond that, as a multiple of the remembered paths' spread."""


def _on_the_floor(places: ComplexArray, heights: Array) -> Array:
    return np.stack([places.real, places.imag, heights], -1, dtype=np.float32)


def shared_out(route: Route, weights: Array) -> ComplexArray:
    """(samples, frames): a path for each weight, such that the weighted mean stays the route's.

    The route's paths are lined up along the way in which their ends differ most. Each future takes
    the mean of its own share of that line, and the likeliest takes the middle.
    """
    ends = route.paths[:, -1] - route.weights @ route.paths[:, -1]
    lined_up = np.argsort((ends * np.exp(-0.5j * np.angle(route.weights @ ends**2))).real)
    seats = np.r_[np.arange(1, len(weights), 2)[::-1], np.arange(0, len(weights), 2)]
    ours, theirs = weights[seats].clip(min=1e-6), route.weights[lined_up]
    our_ends, their_ends = (ours.cumsum() / ours.sum())[:, None], theirs.cumsum()
    starts = np.maximum(our_ends - ours[:, None] / ours.sum(), their_ends - theirs)
    overlaps = (np.minimum(our_ends, their_ends) - starts).clip(min=0)
    shares = overlaps / overlaps.sum(1, keepdims=True)
    return (shares @ route.paths[lined_up])[seats.argsort()]


def along(route: Route, forecast: Forecast, period_s: float) -> Forecast:
    """One window's forecast, with the route's places on the floor and its own heights."""
    weights = forecast.weights.astype(float)
    ahead_s = np.arange(1, route.paths.shape[1] + 1) * period_s
    variance = route.weights @ abs(route.paths - route.weights @ route.paths) ** 2
    drift_m = np.sqrt(max(0.0, route.weights[0])) * OWN_WAY_DRIFT_M_S * ahead_s
    radius = np.sqrt(PLACE_RADIUS_M**2 + SPREADS**2 * variance + drift_m**2)
    aside = (fan(np, weights)[0] @ (1, 1j))[:, None] * drift_m
    return replace(
        forecast,
        position=_on_the_floor(route.past, forecast.position[0, :, 2])[None],
        path=_on_the_floor(shared_out(route, weights[0]) + aside, forecast.path[0, ..., 2])[None],
        path_radius=radius.astype(np.float32)[None],
    )
