"""What a model was built for: the shapes of its windows, its sensor, and its training data."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from mmpred_models.body.skeleton import Skeleton
from mmpred_models.clouds.points import Finding


@dataclass(frozen=True, kw_only=True)
class Shapes:
    """What every source that a model trains on must share."""

    skeleton: Skeleton
    period_s: float
    lead_in: int
    """Radar frames before the history, so that its first pose has frames to fuse."""
    history: int
    future: int
    points: int
    """In a cropped frame. None at all in motion capture."""
    face_forward: bool = False
    """Whether the forecaster sees every window turned to face the same way."""
    sway_m: float = 0.2
    """About how far a joint strays from its mean place: the unit of the networks' poses."""

    @property
    def radar_frames(self) -> int:
        return self.lead_in + self.history

    @property
    def joints(self) -> int:
        return len(self.skeleton.joints)


@dataclass(frozen=True, kw_only=True)
class Sensor:
    """A radar, and how its frames are cut down to one person."""

    height_m: float | None = None
    """Above the floor, where the dataset says."""
    has_doppler: bool = True
    """Whether any training point had a Doppler speed."""
    any_radar: bool = False
    """Whether the model learnt from many radars and places, so that it expects none of them."""
    crop_m: float | None = None
    recentre_beyond_m: float = 0.0
    finding: Finding = field(default_factory=Finding)


@dataclass(frozen=True, kw_only=True)
class Seen:
    """The recordings of one dataset that trained, validated or calibrated something.

    None among the subjects or actions stands for recordings that do not say, and so may be of any.
    """

    dataset: str
    subjects: list[str | None]
    actions: list[str | None]
    without: list[str] = field(default_factory=list)
    """Subjects who are known not to be among the unnamed."""


@dataclass(frozen=True, kw_only=True)
class Source:
    """A dataset, and the statistics of its training windows."""

    dataset: str
    marks: list[str]
    """Caveats that go wherever results go, such as "simulated"."""
    home: list[float]
    """The usual centre of the clouds: x, y, z."""
    mean_pose: list[list[float]]
    plausible: list[list[float]]
    """The ranges of real motion: see `plausibility`."""
    seen: list[Seen] = field(default_factory=list)
    """With what the models that it started from saw. Empty if the model is older than this."""


@dataclass(frozen=True, kw_only=True)
class DataSpec(Shapes):
    """Written once by the `window` stage, and carried by every network into the saved model."""

    sensor: Sensor
    source: Source

    @property
    def radar_height_m(self) -> float | None:
        return self.sensor.height_m

    @property
    def dataset(self) -> str:
        return self.source.dataset

    @property
    def marks(self) -> list[str]:
        return self.source.marks

    def with_sensor(self, **changes: Any) -> Self:
        return replace(self, sensor=replace(self.sensor, **changes))

    def with_source(self, **changes: Any) -> Self:
        return replace(self, source=replace(self.source, **changes))

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        sensor, source = fields["sensor"], fields["source"]
        nested: dict[str, Any] = {
            "skeleton": Skeleton(**{key: tuple(each) for key, each in fields["skeleton"].items()}),
            "sensor": Sensor(**sensor | {"finding": Finding(**sensor.get("finding", {}))}),
            "source": Source(
                **source | {"seen": [Seen(**each) for each in source.get("seen", [])]}
            ),
        }
        return cls(**fields | nested)
