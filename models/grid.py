"""A north-up grid of square cells in metres, and the tiles that it is worked in."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from affine import Affine
from numpy.typing import ArrayLike, NDArray
from pyproj import Transformer

LONLAT = "EPSG:4326"
TILE_CELLS = 512

Cells = NDArray[np.float32]
Coordinates = NDArray[np.float64]
Bounds = tuple[float, float, float, float]  # west, south, east, north


class Tile(NamedTuple):
    """A rectangle of cells, from its north-west corner. It may reach past the grid's edge."""

    row: int
    col: int
    height: int
    width: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.row, self.row + self.height), slice(self.col, self.col + self.width)

    def grown(self, halo: int) -> "Tile":
        return Tile(self.row - halo, self.col - halo, self.height + 2 * halo, self.width + 2 * halo)

    def overlap(self, other: "Tile") -> "Tile | None":
        row, col = max(self.row, other.row), max(self.col, other.col)
        height = min(self.row + self.height, other.row + other.height) - row
        width = min(self.col + self.width, other.col + other.width) - col
        return Tile(row, col, height, width) if height > 0 and width > 0 else None

    def split(self, size: int) -> list["Tile"]:
        """Squares of `size` cells, row by row. The last ones may be cut."""
        south, east = self.row + self.height, self.col + self.width
        return [
            Tile(row, col, min(size, south - row), min(size, east - col))
            for row in range(self.row, south, size)
            for col in range(self.col, east, size)
        ]

    def within(self, outer: "Tile") -> tuple[slice, slice]:
        """Where this tile lies in an array that covers `outer`."""
        return self._replace(row=self.row - outer.row, col=self.col - outer.col).slices


@dataclass(frozen=True)
class Grid:
    crs: str  # an authority code or WKT
    west: float
    north: float
    cell_m: float
    width: int
    height: int

    @property
    def transform(self) -> Affine:
        return Affine(self.cell_m, 0, self.west, 0, -self.cell_m, self.north)

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def whole(self) -> Tile:
        return Tile(0, 0, self.height, self.width)

    @property
    def cell_km2(self) -> float:
        return self.cell_m**2 / 1e6

    @property
    def bounds(self) -> Bounds:
        south = self.north - self.height * self.cell_m
        return self.west, south, self.west + self.width * self.cell_m, self.north

    @property
    def lonlat_bounds(self) -> Bounds:
        """West is greater than east if the grid crosses the date line."""
        return transformer(self.crs, LONLAT).transform_bounds(*self.bounds)

    def tiles(self, size: int = TILE_CELLS, touching: Tile | None = None) -> list[Tile]:
        """The tiles that cover the grid, row by row, or only those that touch a window."""
        part = self.whole.overlap(touching or self.whole)
        if part is None:
            return []
        top, left = part.row // size * size, part.col // size * size
        south = min(self.height, -(-(part.row + part.height) // size) * size)
        east = min(self.width, -(-(part.col + part.width) // size) * size)
        return Tile(top, left, south - top, east - left).split(size)

    def centres(self, tile: Tile | None = None) -> tuple[Coordinates, Coordinates]:
        """The x of each column and the y of each row."""
        tile = tile or self.whole
        x = self.west + (tile.col + 0.5 + np.arange(tile.width)) * self.cell_m
        y = self.north - (tile.row + 0.5 + np.arange(tile.height)) * self.cell_m
        return x.astype(np.float64), y.astype(np.float64)

    def cell_of(self, x: ArrayLike, y: ArrayLike) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Row and column, which are out of range for a point that is off the grid."""

        def index(metres: Coordinates) -> NDArray[np.int64]:
            cells = np.nan_to_num(np.floor(metres / self.cell_m), nan=-1)
            return np.asarray(cells.clip(-(2**40), 2**40), np.int64)

        return index(self.north - np.asarray(y, float)), index(np.asarray(x, float) - self.west)

    def contains(self, x: ArrayLike, y: ArrayLike) -> NDArray[np.bool_]:
        row, col = self.cell_of(x, y)
        return (row >= 0) & (row < self.height) & (col >= 0) & (col < self.width)

    def window(self, bounds: Bounds) -> Tile | None:
        """The cells that a box in the grid's CRS touches."""
        west, south, east, north = bounds
        rows, cols = (index.tolist() for index in self.cell_of([west, east], [north, south]))
        box = Tile(rows[0], cols[0], rows[1] - rows[0] + 1, cols[1] - cols[0] + 1)
        return self.whole.overlap(box)

    def part(self, tile: Tile) -> "Grid":
        west, north = self.west + tile.col * self.cell_m, self.north - tile.row * self.cell_m
        return Grid(self.crs, west, north, self.cell_m, tile.width, tile.height)

    def coarsened(self, factor: int) -> "Grid":
        """Cells `factor` times as wide, from the same corner. The last ones may overhang."""
        width, height = -(-self.width // factor), -(-self.height // factor)
        return replace(self, cell_m=self.cell_m * factor, width=width, height=height)

    def to_lonlat(self, x: ArrayLike, y: ArrayLike) -> tuple[Any, Any]:
        return transformer(self.crs, LONLAT).transform(x, y)

    def from_lonlat(self, longitude: ArrayLike, latitude: ArrayLike) -> tuple[Any, Any]:
        """Meaningless or infinite for points on the far side of the Earth."""
        return transformer(LONLAT, self.crs).transform(longitude, latitude)


@lru_cache(maxsize=32)
def transformer(source_crs: str, target_crs: str) -> Transformer:
    return Transformer.from_crs(source_crs, target_crs, always_xy=True)


def block_sum(values: NDArray[Any], factor: int) -> Cells:
    """Sums over squares of `factor` cells a side. Those on the south and east edges may be cut."""
    rows = values[::factor].astype(np.float32)
    for offset in range(1, factor):
        more = values[offset::factor]
        rows[: len(more)] += more
    sums = rows[:, ::factor].copy()
    for offset in range(1, factor):
        more = rows[:, offset::factor]
        sums[:, : more.shape[1]] += more
    return sums


def block_mean(values: Cells, factor: int) -> Cells:
    """Means of the cells that are not NaN, and NaN for a square that has none."""
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return block_sum(np.where(known, values, 0), factor) / block_sum(known, factor)
