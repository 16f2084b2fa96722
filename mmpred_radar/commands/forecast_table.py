"""`predict`'s table: a row for each joint of each future pose of each person."""

from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from mmpred_models.forecast import Forecast
from mmpred_radar.rooms.following import Moment
from mmpred_radar.rooms.person import Person
from mmpred_radar.rooms.room import Room
from mmpred_radar.tracking.track import State

STATES = get_args(State)
SEARCHED_COLUMNS = ["segment", "frame", "time_s", "person"]
"""They get the statistics by which a reader skips rows."""


class Sighted(NamedTuple):
    time_s: float
    moment: Moment
    person: Person
    forecast: Forecast


def forecast_rows(sighted: list[Sighted], room: Room, likeliest: int) -> pa.Table:
    """Of each forecast's `likeliest` futures."""
    spec, count = room.spec, len(sighted)
    shape = count, likeliest, spec.future, spec.joints

    def rows(values: NDArray[Any]) -> NDArray[Any]:
        return np.broadcast_to(values, shape).ravel()

    def each(values: list[object], dtype: type) -> NDArray[Any]:
        return np.array(values, dtype).repeat(likeliest * spec.future * spec.joints)

    def field(name: str, *sizes: int) -> NDArray[np.float32]:
        arrays = [getattr(one.forecast, name) for one in sighted]
        return np.array(arrays, np.float32).reshape(count, *sizes)[:, :likeliest]

    def named(numbers: NDArray[Any], names: tuple[str, ...]) -> pa.Array:
        return pa.DictionaryArray.from_arrays(numbers, list(names), safe=False)

    poses = field("futures", room.samples, spec.future, spec.joints, 3)
    pelvis = field("path", room.samples, spec.future, 1, 3)
    columns = {
        "segment": each([one.moment.segment for one in sighted], np.int32),
        "frame": each([one.moment.frame for one in sighted], np.int64),
        "time_s": each([round(one.time_s, 6) for one in sighted], np.float64),
        "person": each([one.person.id for one in sighted], np.int32),
        "state": named(each([STATES.index(one.person.state) for one in sighted], np.int32), STATES),
        "familiar": each([one.forecast.familiar[0] for one in sighted], bool),
        "steps_inferred": each([one.person.steps_inferred for one in sighted], bool),
        "sample": rows(np.arange(likeliest, dtype=np.int32)[:, None, None]),
        "weight": rows(field("weights", room.samples, 1, 1)),
        "ahead_s": rows((np.arange(1, spec.future + 1) * spec.period_s).round(6)[:, None]),
        "joint": named(rows(np.arange(spec.joints, dtype=np.int32)), spec.skeleton.joints),
        **{name: rows(poses[..., axis]) for axis, name in enumerate("xyz")},
        "radius": rows(field("radius", 1, spec.future, spec.joints)),
        **{f"pelvis_{name}": rows(pelvis[..., axis]) for axis, name in enumerate("xyz")},
        "path_radius": rows(field("path_radius", 1, spec.future, 1)),
    }
    for zone in room.zones:
        entries = [one.person.zones[zone.name] for one in sighted]
        columns[f"{zone.name}_probability"] = each([one.probability for one in entries], np.float64)
        columns[f"{zone.name}_in_s"] = each([one.in_s for one in entries], np.float64)
    table = pa.table(columns)
    # Columns that cannot be null are written in two thirds of the time.
    fields = [column.with_nullable(False) for column in table.schema]
    model = ", ".join([spec.dataset, *spec.marks])
    return pa.table(table.columns, pa.schema(fields, {"model": model}))


def table_writer(path: Path, room: Room) -> pq.ParquetWriter:
    """Compression alone packs repeated numbers as well as a dictionary does, and much sooner."""
    schema = forecast_rows([], room, 1).schema
    options = {"use_dictionary": ["state", "joint"], "write_statistics": SEARCHED_COLUMNS}
    return pq.ParquetWriter(path, schema, compression="lz4", **options)
