"""Which of two readings of the same day or hour stands."""

import numpy as np

from services.rain.blocks import Readings
from services.rain.record import status_in
from services.store.rain import Status

_MEASURED = (Status.OK, Status.TRACE, Status.EXTREME, Status.MODEL)
_LOWER_BOUND = (Status.PARTIAL, Status.INCOMPLETE)


def one_per_key(readings: Readings) -> tuple[Readings, int]:
    """Sorted, with the last filled row of each key; and how many rows lost to another figure."""
    if (readings["key"][1:] > readings["key"][:-1]).all():
        return readings, 0
    ordered = readings[np.lexsort((readings["status"] != Status.MISSING, readings["key"]))]
    last = np.append(np.diff(ordered["key"]) != 0, True)
    kept, group = ordered[last], np.cumsum(last) - last
    disputed = np.bincount(group, np.abs(ordered["mm"] - kept["mm"][group]) > 0) > 0
    return kept, int((disputed[group] & ~last).sum())


def merge(old: Readings, new: Readings) -> tuple[Readings, Readings]:
    """All readings once `new` is taken in, and those of `new` that changed anything.

    The later one stands, except that a gap wipes nothing, a lower bound does not replace a
    finished total that it fits within, and a forecast does not replace a finished day.
    """
    if not len(old) or not len(new):
        return (new if len(new) else old), new
    at = np.searchsorted(old["key"], new["key"])
    before = old[np.minimum(at, len(old) - 1)]
    known = before["key"] == new["key"]
    was, becomes = before["status"], new["status"]
    weaker = (
        (becomes == Status.MISSING)
        | (becomes == Status.FUTURE) & (was != Status.MISSING)
        | (becomes == Status.FORECAST) & (was == Status.MODEL)
        | status_in(becomes, _LOWER_BOUND) & status_in(was, _MEASURED) & (new["mm"] <= before["mm"])
    )
    same = (before["mm"] == new["mm"]) | np.isnan(before["mm"]) & np.isnan(new["mm"])
    for field in (new.dtype.names or ())[2:]:
        same &= before[field] == new[field]
    replaces = known & ~weaker & ~same
    merged = old.copy()
    merged[at[replaces]] = new[replaces]
    return np.insert(merged, at[~known], new[~known]), new[replaces | ~known]
