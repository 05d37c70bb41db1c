"""Mending users' shapes and bringing them onto the grid, across the date line too."""

from pathlib import Path
from typing import Any

import numpy as np
import shapely
from geopandas import GeoDataFrame

from models.grid import LONLAT, Grid
from services.errors import InputError


def place_on_grid(frame: GeoDataFrame, grid: Grid, path: Path) -> GeoDataFrame:
    placed = _on_grid(frame, grid)
    if not _meets(placed, grid) and _meets(_on_grid(_exchanged(frame), grid), grid):
        raise _swapped(path)
    return placed


def check_degrees(frame: GeoDataFrame, path: Path) -> None:
    west, south, east, north = frame.total_bounds
    x, y = max(abs(west), abs(east)), max(abs(south), abs(north))
    if x <= 90 and 90.001 < y <= 360:
        raise _swapped(path)
    if not (x <= 360 and y <= 90.001):
        raise InputError(
            f"{path} is marked as degrees but has the coordinate {max(x, y):,.0f}: assign its "
            "real CRS, or save it in longitude and latitude"
        )


def _swapped(path: Path) -> InputError:
    return InputError(f"{path} has its coordinates swapped: longitude or easting must come first")


def _exchanged(frame: GeoDataFrame) -> GeoDataFrame:
    return frame.set_geometry(frame.geometry.transform(lambda points: points[:, ::-1]))


def _on_grid(frame: GeoDataFrame, grid: Grid) -> GeoDataFrame:
    if frame.crs.is_geographic:
        # An edge that is straight in degrees is curved in metres.
        frame = frame.set_geometry(_near(frame.to_crs(LONLAT).geometry, grid), crs=LONLAT)
        frame = frame[~frame.geometry.is_empty]
    placed = frame.to_crs(grid.crs)
    return placed[np.isfinite(placed.geometry.bounds.to_numpy()).all(axis=1)]


def _near(shapes: Any, grid: Grid) -> Any:
    """Shapes in degrees, cut to where the grid's projection holds and given short edges."""
    west, south, east, north = grid.lonlat_bounds
    east += 360 if east < west else 0
    middle = (west + east) / 2

    def unwrapped(points: Any) -> Any:
        points[:, 0] = (points[:, 0] - middle + 180) % 360 + middle - 180
        return points

    shapes = shapes.to_numpy().copy()
    left, _, right, _ = shapely.bounds(shapes).T
    # Shapes drawn across the date line, not split at it, jump from +180 to -180.
    jumps = (right - left > 180) & ((left > -180) | (right < 180)) & (abs(middle) > 150)
    shapes[jumps] = shapely.transform(shapes[jumps], unwrapped)
    boxes = [
        shapely.box(west - 10 + turn, south - 10, east + 10 + turn, north + 10)
        for turn in (-360, 0, 360)
    ]
    around = shapely.union_all(boxes)
    shapely.prepare(around)
    far = ~shapely.contains(around, shapely.envelope(shapes))
    shapes[far] = shapely.intersection(mended(shapes[far]), around)
    long = shapely.length(shapes) > 0.02
    shapes[long] = shapely.segmentize(mended(shapes[long]), 0.02)
    return shapes


def _meets(frame: GeoDataFrame, grid: Grid) -> bool:
    return bool(frame.geometry.envelope.intersects(shapely.box(*grid.bounds)).any())


def mended(shapes: Any) -> Any:
    invalid = ~shapely.is_valid(shapes)
    shapes = shapes.copy()
    shapes[invalid] = shapely.make_valid(shapes[invalid], method="structure")
    return shapes
