import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from obspy.geodetics import gps2dist_azimuth

from models.grid import Grid, Tile
from models.quake.geodesy import Lattice, boxes_around, distance_azimuth, enclosing_circle, gap_km

GRIDS = {
    "Sichuan": (Grid("EPSG:32648", 311_000, 3_542_000, 30, 700, 500), (103.322, 31.002)),
    "date line": (Grid("EPSG:32760", 810_000, 8_150_000, 30, 700, 500), (-179.5, -16.9)),
    "Svalbard": (Grid("EPSG:32633", 500_000, 8_700_000, 30, 700, 500), (19.0, 77.0)),
}


def test_the_published_distance_and_azimuth():
    metres, azimuth = distance_azimuth(103.322, 31.002, 103.8, 31.5)
    assert metres == pytest.approx(71_566.4, abs=0.1)
    assert azimuth == pytest.approx(39.386, abs=0.001)


@pytest.mark.parametrize(("grid", "epicentre"), GRIDS.values(), ids=GRIDS)
def test_the_lattice_agrees_with_obspy(grid, epicentre):
    x, y = grid.centres()
    lattice = Lattice(grid.crs, x, y)
    km, azimuth = lattice.distance_azimuth(*epicentre)
    longitudes, latitudes = lattice.degrees(epicentre[0])
    for row, col in np.random.default_rng(1).integers(0, 500, (40, 2)):
        lon, lat = grid.to_lonlat(x[col], y[row])
        metres, forward, _ = gps2dist_azimuth(epicentre[1], epicentre[0], lat, lon)
        assert km[row, col] * 1000 == pytest.approx(metres, abs=0.2)
        assert azimuth[row, col] == pytest.approx(forward, abs=0.001)
        assert longitudes[row, col] % 360 == pytest.approx(lon % 360, abs=1e-4)
        assert latitudes[row, col] == pytest.approx(lat, abs=1e-5)


def test_a_cell_does_not_depend_on_its_tile():
    grid, epicentre = GRIDS["Sichuan"]
    tile = Tile(101, 333, 1, 77)
    whole = Lattice(grid.crs, *grid.centres()).distance_azimuth(*epicentre)[0]
    part = Lattice(grid.crs, *grid.centres(tile)).distance_azimuth(*epicentre)[0]
    assert np.array_equal(part, whole[tile.slices])


@pytest.mark.parametrize(("grid", "epicentre"), GRIDS.values(), ids=GRIDS)
def test_no_cell_is_nearer_than_the_circle_around_its_grid(grid, epicentre):
    nearest_km = Lattice(grid.crs, *grid.centres()).distance_azimuth(*epicentre)[0].min()
    assert nearest_km - 6 < gap_km(enclosing_circle(grid), *epicentre) <= nearest_km


@given(st.floats(-180, 180), st.floats(-89, 89), st.floats(1, 2000), st.floats(0, 360))
def test_the_boxes_hold_the_whole_circle(longitude, latitude, radius_km, azimuth):
    from pyproj import Geod

    lon, lat, _ = Geod(ellps="WGS84").fwd(longitude, latitude, azimuth, radius_km * 1000)
    boxes = boxes_around(longitude, latitude, radius_km)
    assert any(w <= lon <= e and s <= lat <= n for w, s, e, n in boxes)
    assert all(-180 <= w <= e <= 180 for w, _, e, _ in boxes)
