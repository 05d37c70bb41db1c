"""Shapes in the grid's CRS, turned into tiles: their values, their distance and their amount."""

import warnings
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from rasterio.errors import NotGeoreferencedWarning
from rasterio.features import rasterize

from models.grid import TILE_CELLS, Cells, Coordinates, Grid, Tile
from models.terrain.interpolation import stretch

# rasterize hides this about its own scratch raster, but in a way that threads undo.
warnings.filterwarnings("ignore", category=NotGeoreferencedWarning, module="rasterio.features")

_LATTICE_STEP = 8  # cells between the points whose distance is measured, away from the shapes


class Painted:
    """Each cell takes the value of the last polygon that holds its centre."""

    def __init__(self, grid: Grid, shapes: ArrayLike, values: ArrayLike) -> None:
        self.grid, self.shapes, self.values = grid, np.asarray(shapes), np.asarray(values)
        self.bounds = shapely.bounds(self.shapes).T

    def __call__(self, tile: Tile) -> Cells:
        painted = np.full(tile.shape, np.nan, np.float32)
        box = west, south, east, north = self.grid.part(tile.grown(1)).bounds
        left, bottom, right, top = self.bounds
        near = (left < east) & (right > west) & (bottom < north) & (top > south)
        pieces = zip(shapely.clip_by_rect(self.shapes[near], *box), self.values[near], strict=True)
        if shapes := [(piece, value) for piece, value in pieces if not piece.is_empty]:
            rasterize(shapes, out=painted, transform=self.grid.part(tile).transform)
        return painted


class Distance:
    """Metres to the nearest point, line or outline, also where that lies off the grid."""

    def __init__(self, grid: Grid, shapes: ArrayLike) -> None:
        from scipy.spatial import KDTree

        outlines = _outlines(np.asarray(shapes))
        close = shapely.intersects(outlines, shapely.box(*grid.bounds))
        spacing = np.where(close, grid.cell_m / 2, grid.cell_m * 4)
        points = shapely.get_coordinates(shapely.segmentize(outlines, spacing))
        self.grid, self.tree = grid, KDTree(points, leafsize=32, balanced_tree=False)

    def __call__(self, tile: Tile) -> Cells:
        step = _LATTICE_STEP
        x, y = self.grid.centres(Tile(tile.row, tile.col, tile.height + step, tile.width + step))
        lattice = self.tree.query(np.dstack(np.meshgrid(x[::step], y[::step])))[0]
        at = np.arange(tile.height) / step, np.arange(tile.width) / step
        metres: Cells = stretch(lattice.astype(np.float32), *at)
        rows, cols = np.nonzero(metres < 1.5 * step * self.grid.cell_m)
        metres[rows, cols] = self.tree.query(np.column_stack([x[cols], y[rows]]))[0]
        return metres


class Tally:
    """Amounts at points, summed in each cell."""

    def __init__(self, grid: Grid, points: Coordinates, amounts: NDArray[Any]) -> None:
        inside = grid.contains(*points.T)
        rows, cols = grid.cell_of(*points[inside].T)
        order = np.argsort(rows // TILE_CELLS, kind="stable")
        self.rows, self.cols, self.amounts = rows[order], cols[order], amounts[inside][order]
        self.bands = self.rows // TILE_CELLS

    def __call__(self, tile: Tile) -> Cells:
        band = slice(*np.searchsorted(self.bands, tile.row // TILE_CELLS + np.arange(2)))
        rows, cols = self.rows[band] - tile.row, self.cols[band] - tile.col
        here = (cols >= 0) & (cols < tile.width)
        cells = rows[here] * tile.width + cols[here]
        sums = np.bincount(cells, self.amounts[band][here], tile.height * tile.width)
        return sums.reshape(tile.shape).astype(np.float32)


def line_km(grid: Grid, shapes: ArrayLike) -> Tally:
    lines = shapely.get_parts(shapely.clip_by_rect(_outlines(np.asarray(shapes)), *grid.bounds))
    points, line = shapely.get_coordinates(
        shapely.segmentize(lines, grid.cell_m / 2), return_index=True
    )
    joined = line[1:] == line[:-1]
    start, end = points[:-1][joined], points[1:][joined]
    return Tally(grid, (start + end) / 2, np.hypot(*(end - start).T) / 1000)


def polygons_only(shapes: ArrayLike) -> NDArray[Any]:
    """Without the lines and points that mending or cutting leaves beside a polygon."""
    kept = np.array(shapes, object)
    for index in np.flatnonzero(~np.isin(shapely.get_type_id(kept), (3, 6))):
        parts = shapely.get_parts(shapely.get_parts(kept[index]))
        kept[index] = shapely.MultiPolygon(list(parts[shapely.get_dimensions(parts) == 2]))
    return kept


def _outlines(shapes: NDArray[Any]) -> NDArray[Any]:
    parts = shapely.get_parts(shapely.get_parts(shapes))
    return np.asarray(np.where(shapely.get_dimensions(parts) == 2, shapely.boundary(parts), parts))
