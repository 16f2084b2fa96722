"""What a room says of each person."""

from dataclasses import dataclass, field

from mmpred_models.forecast import Forecast
from mmpred_radar.arrays import Array
from mmpred_radar.rooms.zones import Entry
from mmpred_radar.tracking.track import State


@dataclass(frozen=True, eq=False)
class Person:
    id: int
    """From 1. It lasts while they are in view, and is never given to another."""
    state: State
    """`moving`, `still`, or `lost` from sight in mid-stride."""
    position: Array
    """(3,): the pelvis now, in metres from the radar, levelled."""
    forecast: Forecast | None = None
    """Of one window. None until the room has had a window's frames without a break."""
    zones: dict[str, Entry] = field(default_factory=dict)
    """By each zone's name. Empty while there is no forecast."""
    steps_inferred: bool = False
    """Whether they walk, and their facing and limbs follow from their path, not their cloud."""
