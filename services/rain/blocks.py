"""Readings as packed arrays, and their blocks in the store."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from services.store.rain import DAY_MINUTES, rain_blocks

Readings = NDArray[Any]

_NAMES_PER_QUERY = 500


@dataclass(frozen=True)
class Series:
    """A stored layout. Its readings are sorted by `key`, and no two share one."""

    name: str
    dtype: np.dtype[Any]
    keys_per_day: int
    block_days: int

    def empty(self) -> Readings:
        return np.empty(0, self.dtype)

    def pack(self, *columns: Any) -> Readings:
        """One argument for each field; all but the first may be scalars."""
        readings = np.empty(len(columns[0]), self.dtype)
        for field, column in zip(self.dtype.names or (), columns, strict=True):
            readings[field] = column
        return readings


# `key` counts days from 1970.
DAYS = Series(
    "days",
    np.dtype([("key", "<i4"), ("mm", "<f4"), ("status", "u1"), ("span", "<u2")]),
    keys_per_day=1,
    block_days=256,
)
# Rows shorter than a day. `key` is twice the minute on the gauge's clock, plus one in the hour
# that repeats when the clocks go back. `day` is the one that the row counts towards.
INTERVALS = Series(
    "intervals",
    np.dtype([("key", "<i8"), ("mm", "<f4"), ("status", "u1"), ("day", "<i4")]),
    keys_per_day=2 * DAY_MINUTES,
    block_days=8,
)


def read_blocks(
    db: Connection,
    series: Series,
    names: Collection[str],
    first_day: int | None = None,
    last_day: int | None = None,
) -> dict[str, Readings]:
    """Each station's readings in the whole blocks that hold those days."""
    if not names:
        return {}
    columns = rain_blocks.c
    query = select(columns.station, columns.readings).where(columns.series == series.name)
    if first_day is not None:
        query = query.where(columns.block >= first_day // series.block_days)
    if last_day is not None:
        query = query.where(columns.block <= last_day // series.block_days)
    query = query.order_by(columns.station, columns.block)
    pieces, wanted = defaultdict(list), list(names)
    for start in range(0, len(wanted), _NAMES_PER_QUERY):
        batch = wanted[start : start + _NAMES_PER_QUERY]
        for name, readings in db.execute(query.where(columns.station.in_(batch))).all():
            pieces[name].append(readings)
    return {name: np.frombuffer(b"".join(pieces[name]), series.dtype) for name in wanted}


def changed_blocks(
    series: Series, name: str, readings: Readings, changed: Readings
) -> Iterator[dict[str, Any]]:
    """The rows to write. `readings` must hold all of each block that `changed` touches."""
    size = series.block_days * series.keys_per_day
    touched = changed["key"].astype(np.int64) // size
    blocks = touched[np.append(True, touched[1:] != touched[:-1])]
    bounds = np.searchsorted(readings["key"], [blocks * size, (blocks + 1) * size]).tolist()
    for block, start, stop in zip(blocks.tolist(), *bounds, strict=True):
        packed = readings[start:stop].tobytes()
        yield {"series": series.name, "station": name, "block": block, "readings": packed}
