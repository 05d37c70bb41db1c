"""Distance and direction from an epicentre, on the WGS 84 ellipsoid.

Offsets are azimuthal equidistant: their length is the geodesic's, and their direction is its
azimuth at the epicentre. They are smooth across the date line and the poles.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pyproj import Geod

from models.grid import LONLAT, Grid, transformer

Floats = NDArray[np.floating[Any]]

LATTICE_M = 2000.0  # interpolation between exact points this far apart errs by under 0.2 m
_WGS84 = Geod(ellps="WGS84")


def distance_azimuth(
    longitude: float, latitude: float, to_longitude: ArrayLike, to_latitude: ArrayLike
) -> tuple[Floats, Floats]:
    """Metres, and degrees clockwise from north in [0, 360), from one point to others."""
    lon, lat = np.asarray(to_longitude, float), np.asarray(to_latitude, float)
    start = [longitude] * lon.size, [latitude] * lon.size
    azimuth, _, metres = _WGS84.inv(*start, lon.ravel().tolist(), lat.ravel().tolist())
    return np.reshape(metres, lon.shape), np.reshape(azimuth, lon.shape) % 360


def compass_point(azimuth: float) -> str:
    return ("N", "NE", "E", "SE", "S", "SW", "W", "NW")[round(azimuth / 45) % 8]


def offsets_km(
    longitude: float, latitude: float, to_longitude: ArrayLike, to_latitude: ArrayLike
) -> tuple[Floats, Floats]:
    """East and north of the first point."""
    metres, azimuth = distance_azimuth(longitude, latitude, to_longitude, to_latitude)
    return metres / 1000 * np.sin(np.radians(azimuth)), metres / 1000 * np.cos(np.radians(azimuth))


def enclosing_circle(grid: Grid) -> tuple[float, float, float]:
    """Longitude, latitude and radius in km."""
    west, south, east, north = grid.bounds
    longitude, latitude = grid.to_lonlat((west + east) / 2, (south + north) / 2)
    corners = grid.to_lonlat([west, east, east, west], [south, south, north, north])
    return (
        longitude,
        latitude,
        float(distance_azimuth(longitude, latitude, *corners)[0].max() / 1e3),
    )


def gap_km(circle: tuple[float, float, float], longitude: float, latitude: float) -> float:
    """From a point to the edge of a circle, and 0 inside it."""
    metres = _WGS84.inv(*circle[:2], longitude, latitude)[2]
    return max(float(metres) / 1000 - circle[2], 0)


def boxes_around(
    longitude: float, latitude: float, radius_km: float
) -> list[tuple[float, float, float, float]]:
    """West, south, east and north of a circle. Across the date line it takes two boxes."""
    degrees = radius_km / 110
    south, north = max(latitude - degrees, -90), min(latitude + degrees, 90)
    if abs(latitude) + degrees >= 90:
        return [(-180, south, 180, north)]
    half = float(np.degrees(np.arcsin(np.sin(np.radians(degrees)) / np.cos(np.radians(latitude)))))
    west, east = (longitude - half + 180) % 360 - 180, (longitude + half + 180) % 360 - 180
    if west < east:
        return [(west, south, east, north)]
    return [(west, south, 180, north), (-180, south, east, north)]


def longitude_near(longitude: Floats, reference: float) -> Floats:
    """The same meridians, written within 180° of `reference`."""
    near: Floats = (longitude - reference + 180) % 360 - 180 + reference
    return near


class Lattice:
    """The cells at columns `x` and rows `y` of a grid in metres, located exactly on a few nodes."""

    def __init__(self, crs: Any, x: Floats, y: Floats) -> None:
        (node_x, self._across), (node_y, self._down) = _nodes(x), _nodes(y)
        self._lon, self._lat = transformer(str(crs), LONLAT).transform(*np.meshgrid(node_x, node_y))

    def offsets_km(self, longitude: float, latitude: float) -> tuple[Floats, Floats]:
        """Each cell east and north of a point."""
        east, north = offsets_km(longitude, latitude, self._lon, self._lat)
        return self._fill(east, np.float32), self._fill(north, np.float32)

    def distance_azimuth(self, longitude: float, latitude: float) -> tuple[Floats, Floats]:
        """Kilometres, and degrees clockwise from north, from a point to each cell."""
        east, north = self.offsets_km(longitude, latitude)
        azimuth = np.arctan2(east, north)
        azimuth *= np.float32(180 / np.pi)
        azimuth[azimuth < 0] += 360
        return np.sqrt(east * east + north * north), azimuth

    def degrees(self, near_longitude: float) -> tuple[Floats, Floats]:
        """Each cell's longitude, within 180° of `near_longitude`, and its latitude."""
        start = float(longitude_near(self._lon[0, 0], near_longitude))
        lon = longitude_near(self._lon, start)
        return self._fill(lon, np.float64), self._fill(self._lat, np.float64)

    def _fill(self, nodes: Floats, dtype: type[np.floating[Any]]) -> Floats:
        (left, rightward), (top, downward) = self._across, self._down
        rows = nodes[:, left] + np.diff(nodes, axis=1)[:, left] * rightward
        cells: Floats = np.diff(rows, axis=0).astype(dtype)[top]
        cells *= downward.astype(dtype)[:, None]
        cells += rows.astype(dtype)[top]
        return cells


def _nodes(centres: Floats) -> tuple[Floats, tuple[NDArray[np.intp], Floats]]:
    """Nodes at round coordinates, so that a cell's result does not depend on its tile."""
    position = np.asarray(centres, float) / LATTICE_M
    before = np.floor(position).astype(np.intp)
    nodes = np.arange(before.min(), before.max() + 2) * LATTICE_M
    return nodes, (before - before.min(), position - before)
