"""Grids laid out as their producers lay them out."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from tests.clock import utc
from tests.regions import small_region

LATITUDES, LONGITUDES = np.arange(33.05, 36, 0.1), np.arange(72.05, 75, 0.1)
CELL = "sky 34.550 73.350"


@pytest.fixture
def sky(office, monkeypatch):
    """Drops a dataset in the source's folder and polls it."""
    monkeypatch.setattr("services.files.inbox.QUIET_SECONDS", 0)

    def feed(dataset, name="a.nc", settings="", cut=None, **saving):
        toml = f'[[rainfall.grids]]\nname = "sky"\nfolder = "grids"\n{settings}'
        office.context = small_region(office.folder, toml, now=lambda: office.time)
        path = office.folder / "grids" / name
        path.parent.mkdir(exist_ok=True)
        dataset.to_netcdf(path, **saving)
        if cut:
            path.write_bytes(path.read_bytes()[:cut])
        office.poll("rain-grid-sky")
        return {day[5:]: figure for (cell, day), figure in office.rain().items() if cell == CELL}

    return feed


def grid(name, units, times, series, time="time", latitudes=LATITUDES):
    """`series` at the region's own cell, and a tenth of it elsewhere."""
    here = np.isclose(latitudes, 34.55)[:, None] & np.isclose(LONGITUDES, 73.35)
    values = np.multiply.outer(np.broadcast_to(series, len(times)), np.where(here, 1, 0.1))
    axes = {time: times, "latitude": latitudes, "longitude": LONGITUDES}
    return xr.Dataset({name: (list(axes), values, {"units": units})}, axes)


def chirps(series=(20, -9999, 30), units="mm/day", freq="D"):
    return grid("precip", units, pd.date_range("2024-07-11", periods=3, freq=freq), series)


def hourly(periods=48, start="2024-07-11 20:00"):
    return pd.date_range(start, periods=periods, freq="h")  # from 01:00 on the 12th in Karachi


def test_chirps_with_an_undeclared_fill_value(sky, office):
    assert sky(chirps()) == {"07-11": (20, "model"), "07-13": (30, "model")}
    assert {point.kind for point in office.stations()} == {"model"}


@pytest.mark.parametrize("time", ["time", "valid_time"])
def test_era5_loads_under_both_names_of_its_time_axis(sky, time):
    era5 = grid("tp", "m", hourly(), 0.002, time, LATITUDES[::-1])
    assert sky(era5) == {"07-12": (48, "model"), "07-13": (48, "model")}


def test_older_era5_with_two_versions_and_packed_values(sky):
    era5 = grid("tp", "m", hourly(), 0.002)
    early = era5.time < era5.time[30]
    both = xr.concat([era5.where(early), era5.where(~early)], "expver")
    packing = {"tp": {"dtype": "int16", "scale_factor": 1e-6, "_FillValue": -32767}}
    assert sky(both, encoding=packing)["07-13"] == (48, "model")


def test_era5_land_running_totals_are_asked_about_and_then_taken_apart(sky, office):
    times = hourly(72, "2024-07-11 01:00")
    running = grid("tp", "m", times, np.tile(np.minimum(np.arange(1, 25), 10), 3) * 0.001)
    assert sky(running) == {}
    assert "accumulated" in office.notes()[0]
    assert sky(running, settings='accumulated = "daily"')["07-12"] == (10, "model")


def test_imerg_half_hours_in_a_file_each_add_up_to_a_lower_bound(sky, office):
    start = int((utc("2024-07-15 01:00") - utc("1980-01-06 00:00")).total_seconds())
    for step in range(3):
        seconds = start + 1800 * step
        imerg = grid("precipitation", "mm/hr", [seconds], 10.0).rename(
            latitude="lat", longitude="lon"
        )
        imerg = imerg.transpose("time", "lon", "lat")
        imerg["time_bnds"] = ("time", "nv"), [[seconds, seconds + 1800]]
        units = "seconds since 1980-01-06 00:00:00 UTC"
        imerg.time.attrs = {"units": units, "calendar": "julian", "bounds": "time_bnds"}
        rain = sky(imerg, f"{step}.HDF5", group="Grid")
    assert rain == {"07-15": (15, "partial")}


def test_a_forecast_whose_steps_lengthen(sky, office):
    times = hourly(24, "2024-07-14 20:00").append(
        pd.date_range("2024-07-15 22:00", periods=8, freq="3h")
    )
    forecast = grid("pr", "kg m-2 s-1", times, 1 / 3600)
    assert sky(forecast) == {"07-15": (24, "forecast"), "07-16": (24, "forecast")}
    assert office.stations()[0].received_at == office.time


def test_a_projected_grid_with_maps_of_coordinates(sky):
    flat = chirps().rename(latitude="y", longitude="x")
    latitude, longitude = (each.variable for each in xr.broadcast(flat.y, flat.x))
    curved = flat.drop_vars(["y", "x"]).assign_coords(lat=latitude, lon=longitude)
    assert sky(curved)["07-11"] == (20, "model")


def test_a_fine_grid_is_averaged(sky, office):
    sky(chirps(), settings="max_points = 1")
    [point] = office.stations()
    assert office.rain()[point.name, "2024-07-11"] == (4, "model")  # 20 in one cell, 2 in eight


@pytest.mark.parametrize(
    ("dataset", "options", "cause"),
    [
        (chirps(units="K"), {}, "unit 'K'"),
        (chirps(freq="MS"), {}, "longer than a day"),
        (chirps(np.nan), {}, "no values"),
        (chirps().rename(precip="t2m"), {}, "t2m"),
        (chirps().assign_coords(longitude=LONGITUDES + 90), {}, "does not cover"),
        (chirps().expand_dims(member=2), {}, "member"),
        (chirps(), {"cut": 9000}, "cut off"),
        (chirps(), {"cut": 9000, "format": "NETCDF3_CLASSIC"}, "cut off"),
    ],
)
def test_a_grid_that_cannot_be_trusted_is_rejected(sky, office, dataset, options, cause):
    assert sky(dataset, **options) == {}
    assert cause in office.notes()[0]
