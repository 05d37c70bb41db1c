"""Choosing a grid in true metres for a DEM in any CRS."""

import math

import numpy as np
from affine import Affine
from pyproj import CRS, Geod

from models.grid import LONLAT, Coordinates, Grid, transformer

MAX_SCALE_ERROR = 0.01
_USUAL_CELLS_M = (1, 2, 5, 10, 30, 90, 250, 500, 1000)
_EARTH = Geod(ellps="WGS84")


def metric_grid(
    crs: str, transform: Affine, width: int, height: int, cell_m: float | None = None
) -> Grid:
    """The raster's own grid if it is north up with square cells in true metres; else a new one."""
    share = np.linspace(0, 1, 21)
    cols, rows = (each.ravel() for each in np.meshgrid(share * width, share * height))
    x, y = apply(transform, cols, rows)
    lon, lat = transformer(crs, LONLAT).transform(x, y)
    if not (np.isfinite(lon).all() and (np.abs(lat) <= 90.01).all()):
        raise ValueError("its coordinates do not fit its CRS")
    middle = len(x) // 2
    if _is_true(crs, x, y):
        target = CRS(crs).to_2d()
        square = transform.a > 0 and math.isclose(transform.a, -transform.e, rel_tol=1e-6)
        if square and not (transform.b or transform.d) and cell_m in (None, transform.a):
            return Grid(_name(target), transform.c, transform.f, transform.a, width, height)
    else:
        target = _local_crs(lon, lat.clip(-90, 90), middle)
        x, y = transformer(LONLAT, target.to_wkt()).transform(lon, lat.clip(-90, 90))
    if not (np.isfinite(x).all() and np.isfinite(y).all()):
        raise ValueError("it covers too much of the Earth")
    if cell_m is None:
        # Along a column: degrees of longitude shrink towards the poles, but detail does not grow.
        column = slice(middle, middle + 22, 21)
        cell_m = _rounded(math.hypot(np.ptp(x[column]), np.ptp(y[column])) * 20 / height)
    west, north = math.floor(x.min() / cell_m) * cell_m, math.ceil(y.max() / cell_m) * cell_m
    across, down = math.ceil((x.max() - west) / cell_m), math.ceil((north - y.min()) / cell_m)
    return Grid(_name(target), west, north, cell_m, across, down)


def apply(transform: Affine, x: Coordinates, y: Coordinates) -> tuple[Coordinates, Coordinates]:
    a, b, c, d, e, f = transform[:6]
    return a * x + b * y + c, d * x + e * y + f


def _is_true(crs: str, x: Coordinates, y: Coordinates) -> bool:
    """Whether a unit on the map is a metre on the ground, at all these points and both ways."""
    if not CRS(crs).is_projected:
        return False
    to_lonlat = transformer(crs, LONLAT).transform
    metres = [
        _EARTH.inv(*to_lonlat(x, y), *to_lonlat(x + east, y + north))[2]
        for east, north in ((1, 0), (0, 1))
    ]
    return bool((np.abs(np.array(metres) - 1) < MAX_SCALE_ERROR).all())


def _local_crs(lon: Coordinates, lat: Coordinates, middle: int) -> CRS:
    zone = int((lon[middle] + 180) % 360 // 6) + 1
    utm = f"EPSG:{(32600 if lat[middle] >= 0 else 32700) + zone}"
    off_meridian = np.abs((lon - (zone * 6 - 183) + 180) % 360 - 180).max()
    if off_meridian < 8 and np.abs(lat).max() < 84:
        return CRS(utm)
    centre = f"+lat_0={lat[middle]:.2f} +lon_0={(lon[middle] + 180) % 360 - 180:.2f}"
    return CRS(f"+proj=stere {centre} +datum=WGS84 +units=m")


def _name(crs: CRS) -> str:
    code = crs.to_epsg(min_confidence=100)
    return f"EPSG:{code}" if code else crs.to_wkt()


def _rounded(cell_m: float) -> float:
    usual = [size for size in _USUAL_CELLS_M if abs(cell_m / size - 1) < 0.08]
    return float(usual[0] if usual else f"{cell_m:.2g}")
