"""The interval that each step of a NetCDF grid covers, and the millimetres that fell in it."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import netCDF4
import numpy as np
import xarray as xr
from numpy.typing import NDArray

from services.errors import InputError
from services.store.rain import DAY_MINUTES

MAX_STEPS = 200_000
_MM_PER = {"mm": 1, "kgm-2": 1, "kg/m2": 1, "cm": 10, "m": 1000, "in": 25.4, "inch": 25.4}
_MINUTES_PER = {"s": 1 / 60, "h": 60, "hr": 60, "hour": 60, "d": DAY_MINUTES, "day": DAY_MINUTES}
_UNITS = re.compile(rf"({'|'.join(_MM_PER)})(?:/({'|'.join(_MINUTES_PER)})|(s|h|hr|d|day)-1)?")
_WET_STEPS_OF_A_RUNNING_TOTAL = 6


@dataclass(frozen=True)
class Intervals:
    ends: NDArray[np.int64]  # minutes since 1970, UTC, rising
    minutes: NDArray[np.int64]


def read_intervals(
    dataset: xr.Dataset, rain: xr.DataArray, time_marks: str | None
) -> tuple[xr.DataArray, Intervals]:
    """`rain` in order along an axis named time, and its intervals.

    Where the file has no bounds, a daily time opens its day and a shorter one closes its interval.
    """
    # In a forecast, "time" can be the start of the run.
    names = ["valid_time", "time", *map(str, rain.coords)]
    axes = (rain.coords[name] for name in names if name in rain.coords)
    axis = next((axis for axis in axes if " since " in str(axis.attrs.get("units"))), None)
    if axis is None or axis.ndim > 1:
        raise InputError(f"{rain.name} has no single time axis")
    if not 0 < axis.size <= MAX_STEPS:
        raise InputError(f"it must have from 1 to {MAX_STEPS:,} time steps")
    stamps = _minutes(axis.values, axis)
    order = np.argsort(stamps)
    stamps, rain = stamps[order], rain.drop_vars(["time", axis.name], errors="ignore")
    rain = (
        rain.rename({axis.dims[0]: "time"}).isel(time=order)
        if axis.ndim
        else rain.expand_dims("time")
    )

    if (bounds := axis.attrs.get("bounds")) in dataset.variables:
        starts, ends = _minutes(dataset[bounds].values, axis).reshape(-1, 2)[order].T
        intervals = Intervals(ends, ends - starts)
    else:
        intervals = _between(stamps, str(rain.attrs.get("units")), time_marks)
    lengths = intervals.minutes
    if (np.diff(intervals.ends) <= 0).any() or lengths.min() < 5:
        raise InputError("its time steps repeat, or are shorter than five minutes")
    if lengths.max() > DAY_MINUTES:
        raise InputError("its time steps are longer than a day")
    overlapping = np.diff(intervals.ends) < lengths[1:]
    if overlapping.any():
        raise InputError("its time bounds overlap: give the rain of each step alone")
    return rain, intervals


def amounts_mm(
    values: NDArray[np.float64], units: str, intervals: Intervals, accumulated: str | None
) -> NDArray[np.float64]:
    """`values` is (time, point)."""
    found = _UNITS.fullmatch(re.sub(r"[\s*^.]", "", units.lower()))
    if not found:
        raise InputError(f"its unit {units!r} is not one of rain, such as mm, m, mm/hr or mm/day")
    mm = values * _MM_PER[found[1]]
    if per := found[2] or found[3]:
        return mm * (intervals.minutes / _MINUTES_PER[per])[:, None]

    starts = intervals.ends - intervals.minutes
    opens_day = starts % DAY_MINUTES == 0
    rises = np.diff(mm, axis=0, prepend=np.nan)
    rises[1:][starts[1:] != intervals.ends[:-1]] = np.nan
    if accumulated is None:
        within = rises if opens_day.all() else rises[~opens_day]
        wet_steps = (np.nan_to_num(mm) > 0.1).sum(axis=0).max()
        never_falls = (
            not (within < -0.01).any() and (within > 0.01).any() and (np.abs(within) < 0.01).any()
        )
        if never_falls and wet_steps >= _WET_STEPS_OF_A_RUNNING_TOTAL:
            raise InputError('its values never fall: set `accumulated` to "daily", "run" or "no"')
    if accumulated == "daily":
        rises[opens_day] = mm[opens_day]
    return rises.clip(min=0) if accumulated in ("daily", "run") else mm


def _between(stamps: NDArray[np.int64], units: str, time_marks: str | None) -> Intervals:
    gaps = np.diff(stamps)
    if not len(gaps):
        if not re.search(r"\bd(ay)?\b", units):
            raise InputError(
                "it has one time step and no time bounds, so the step's length is unknown"
            )
        gaps = np.array([DAY_MINUTES])
    # A gap longer than those on both sides of it is a missing step, not a longer one.
    padded = np.concatenate([gaps[:1], gaps, gaps[-2:][:1]])
    gaps = np.minimum(gaps, np.maximum(padded[:-2], padded[2:]))
    if gaps.min() == DAY_MINUTES:
        gaps[:] = DAY_MINUTES
        if time_marks is None:  # a daily time may also be the middle of its day
            stamps, time_marks = stamps // DAY_MINUTES * DAY_MINUTES, "start"
    if time_marks == "start":
        lengths = np.append(gaps, gaps[-1])[: len(stamps)]
        return Intervals(stamps + lengths, lengths)
    return Intervals(stamps, np.insert(gaps, 0, gaps[0])[: len(stamps)])


def _minutes(numbers: NDArray[np.generic], axis: xr.DataArray) -> NDArray[np.int64]:
    """Dates are taken at face value, since IMERG calls its ordinary calendar Julian."""
    calendar = axis.attrs.get("calendar", "standard")
    times: Any = netCDF4.num2date(np.ravel(numbers), axis.attrs["units"], calendar)
    seconds = [
        datetime(t.year, t.month, t.day, t.hour, t.minute, t.second, tzinfo=UTC).timestamp()
        for t in np.ravel(times)
    ]
    return np.array([round(second / 60) for second in seconds], np.int64)
