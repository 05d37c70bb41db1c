"""Rain from CF NetCDF grids, such as IMERG, CHIRPS, ERA5 or a national forecast."""

import math
import re
import threading
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import netCDF4
import numpy as np
import xarray as xr
from numpy.typing import NDArray

from services.errors import InputError
from services.rain.blocks import DAYS
from services.rain.grid_times import Intervals, amounts_mm, read_intervals
from services.rain.report import TIMED, Report
from services.rain.values import IMPOSSIBLE_MM
from services.store.rain import DAY_MINUTES, Station, Status

MAX_VALUES = 25_000_000  # over the region, and in a map of coordinates
MAX_AXIS_LENGTH = 2_000_000
MARGIN_DEGREES = 0.1
_NAMES = ("precipitation", "precipitationCal", "precip", "tp", "pr", "rain", "rainfall", "prcp")
_STANDARD_NAME = re.compile(r"(lwe_)?(thickness_of_)?(precipitation|rainfall)_(amount|flux|rate)")
_LOCK = threading.Lock()  # the NetCDF library serves one thread at a time

Bounds = tuple[float, float, float, float]  # west, south, east, north


@dataclass(frozen=True)
class GridOptions:
    name: str
    variable: str | None = None
    time_marks: str | None = None
    accumulated: str | None = None
    max_points: int = 100


def read_grid(path: Path, bounds: Bounds, options: GridOptions, written: datetime) -> list[Report]:
    """A model point for each cell in and around `bounds`. What lies after `written` is forecast."""
    try:
        with _LOCK, _open(path) as dataset:
            rain = _variable(dataset, options.variable)
            rain, intervals = read_intervals(dataset, rain, options.time_marks)
            latitudes, longitudes, values = _window(rain, bounds, options.max_points)
            units = str(rain.attrs.get("units", rain.attrs.get("Units", "")))
            mm = amounts_mm(values, units, intervals, options.accumulated)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    except (OSError, RuntimeError, ValueError, KeyError, OverflowError):
        raise InputError(f"{path.name} is damaged, cut off, or not a CF NetCDF grid") from None
    mm[mm > IMPOSSIBLE_MM] = np.nan
    reports = [
        _report(options.name, round(latitude, 3), round(longitude, 3), series, intervals, written)
        for latitude, longitude, series in zip(latitudes, longitudes, mm.T, strict=True)
        if not np.isnan(series).all()
    ]
    if not reports:
        raise InputError(f"{path.name} has no values over the region")
    return reports


def _open(path: Path) -> xr.Dataset:
    with netCDF4.Dataset(path) as root:
        group = next(iter(root.groups.values())) if not root.variables and root.groups else root
        if any(len(axis) > MAX_AXIS_LENGTH for axis in group.dimensions.values()):
            raise InputError(f"an axis is longer than the limit of {MAX_AXIS_LENGTH:,}")
        # The library reads the missing end of a classic file as zeros.
        if root.data_model.startswith("NETCDF3"):
            needed = sum(each.size * each.dtype.itemsize for each in root.variables.values())
            if needed > path.stat().st_size:
                raise OSError
        name = group.path
    return xr.open_dataset(
        path, engine="netcdf4", group=name, decode_times=False, decode_timedelta=False
    )


def _variable(dataset: xr.Dataset, name: str | None) -> xr.DataArray:
    names = [str(each) for each in dataset.data_vars]
    found = [each for each in ([name] if name else _NAMES) if each in names][:1] or [
        each
        for each in names
        if not name and _STANDARD_NAME.fullmatch(str(dataset[each].attrs.get("standard_name")))
    ]
    if len(found) != 1:
        raise InputError(f"set `variable` to the one that holds the rain: {', '.join(names[:30])}")
    return dataset[found[0]]


def _axis(rain: xr.DataArray, name: str, direction: str) -> xr.DataArray:
    for key, axis in rain.coords.items():
        stated = axis.attrs.get("standard_name") == name or axis.attrs.get("units") == direction
        if (stated or str(key).lower() in (name, name[:3])) and axis.ndim:
            if axis.size > MAX_VALUES:
                raise InputError(f"{key} has more than the limit of {MAX_VALUES:,} values")
            return xr.DataArray(axis.values.astype(float), dims=axis.dims)
    raise InputError(f"{rain.name} has no {name} coordinate")


def _window(
    rain: xr.DataArray, bounds: Bounds, max_points: int
) -> tuple[list[float], list[float], NDArray[np.float64]]:
    """Positions, and values as (time, point). Axes are found by name, in any order or direction."""
    west, south, east, north = bounds
    latitude = _axis(rain, "latitude", "degrees_north")
    eastward = (_axis(rain, "longitude", "degrees_east") - west + 180) % 360 - 180
    cell = float(np.abs(np.diff(latitude.values[:2], axis=0)).max(initial=0))
    margin = max(MARGIN_DEGREES, 0.75 * cell)
    if math.prod({**latitude.sizes, **eastward.sizes}.values()) > 8 * MAX_VALUES:
        raise InputError(f"the grid has more than the limit of {8 * MAX_VALUES:,} cells")
    inside = (abs(latitude - (north + south) / 2) <= (north - south) / 2 + margin) & (
        (eastward >= -margin) & (eastward <= (east - west) % 360 + margin)
    )
    if inside.ndim != 2 or not inside.any():
        raise InputError("its grid does not cover the region")
    axes = list(inside.dims)
    window = {axis: np.flatnonzero(inside.any([other])) for axis, other in (axes, axes[::-1])}
    if eastward.ndim == 1:  # a grid from 0 to 360 has its seam at Greenwich
        columns = window[eastward.dims[0]]
        window[eastward.dims[0]] = columns[np.argsort(eastward.values[columns])]
    rain = rain.isel(window).reset_coords(drop=True)
    if rain.size > MAX_VALUES:
        raise InputError(f"it has more than the limit of {MAX_VALUES:,} values over the region")
    rain = rain.drop_vars(list(rain.coords)).load()
    rain = rain.where(rain > -1e-3).clip(min=0)  # fill values are not always declared
    if (
        "expver" in rain.dims
    ):  # ERA5's final and provisional values, each NaN where the other is not
        rain = rain.max("expver", keep_attrs=True)
    rain = rain.squeeze([d for d in rain.dims if d not in (*axes, "time") and rain.sizes[d] == 1])
    if rain.ndim != 3:
        raise InputError(f"{rain.name} must vary by time and place alone, not {rain.dims}")
    places = xr.broadcast(*(c.isel(window, missing_dims="ignore") for c in (latitude, eastward)))
    factor = 1
    while math.prod(math.ceil(len(at) / factor) for at in window.values()) > max_points:
        factor += 1
    latitudes, eastwards, values = (
        each.coarsen(dict.fromkeys(axes, factor), boundary="pad")
        .mean()
        .transpose(..., *axes)
        .values
        for each in (*places, rain)
    )
    longitudes = (eastwards.ravel() + west + 180) % 360 - 180
    return (
        latitudes.ravel().tolist(),
        longitudes.tolist(),
        values.reshape(len(values), -1).astype(float),
    )


def _report(
    source: str,
    latitude: float,
    longitude: float,
    mm: NDArray[np.float64],
    intervals: Intervals,
    written: datetime,
) -> Report:
    name = f"{source} {latitude:.3f} {longitude:.3f}"
    point = Station(name, latitude, longitude, "model", f"grid-{source}")
    to_come = intervals.ends * 60 > written.timestamp()
    step = int(np.gcd.reduce(intervals.minutes))
    if step == DAY_MINUTES:
        # Filed under the UTC date that holds most of the interval.
        keys = (intervals.ends - DAY_MINUTES // 2 - 1) // DAY_MINUTES
        day_ends = int(intervals.ends[0] - keys[0] * DAY_MINUTES)
        days = DAYS.pack(keys, mm.round(3), np.where(to_come, Status.FORECAST, Status.MODEL), 1)
        point = replace(point, day_ends_minutes=day_ends, timezone="UTC")
        return Report(point, days[~np.isnan(mm)])
    # A forecast's steps lengthen with its lead time, so all are cut to one length.
    parts = intervals.minutes // step
    before_end = np.repeat(np.cumsum(parts), parts) - 1 - np.arange(parts.sum())
    ends, share = np.repeat(intervals.ends, parts) - before_end * step, np.repeat(mm / parts, parts)
    rows = np.zeros(len(ends), TIMED)
    rows["day"], rows["minute"] = np.divmod(ends, DAY_MINUTES)
    rows["mm"], rows["status"] = share, Status.OK
    point = replace(point, day_ends_minutes=DAY_MINUTES, step_minutes=step)
    return Report(point, timed=rows[~np.isnan(share)], forecast=bool(to_come.any()))
