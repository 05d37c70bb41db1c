"""One band of a user's raster, in any CRS and resolution, read onto tiles of the region's grid."""

import math
import threading
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyproj import CRS

from models.grid import Cells, Coordinates, Grid, Tile, block_mean, transformer
from models.terrain.interpolation import NEAREST, interpolate, stretch
from models.terrain.projection import apply
from services.errors import InputError
from services.files.rasters import open_checked, reading, window_of

_LATTICE_STEP = 16  # cells between the points that are projected exactly
_READ_PIXELS = 4_000_000  # at a time, where the raster is much finer than the grid
_FILLS = (-9999, -99999, -32767, -32768)


class RasterSource:
    """Subclasses change `clean`, which sees the values before any are averaged."""

    def __init__(
        self, path: Path, band: int | None, nodata: float | None, band_hint: str = ""
    ) -> None:
        self.path, self.nodata = path, nodata
        self._lock, self._raster = threading.Lock(), open_checked(path)
        raster = self._raster
        self.band = band or _only_band(raster, path, band_hint)
        if self.band > raster.count:
            raise InputError(f"{path} has no band {self.band}; it has {raster.count}")
        self.crs = CRS(raster.crs.to_wkt())
        self.transform, self.whole = raster.transform, Tile(0, 0, raster.height, raster.width)
        self.dtype = np.dtype(raster.dtypes[self.band - 1])
        self.unit: str = raster.units[self.band - 1] or ""
        self._scale, self._offset = raster.scales[self.band - 1], raster.offsets[self.band - 1]
        self._wkt, self._in_degrees = self.crs.to_2d().to_wkt(), self.crs.is_geographic
        if self._in_degrees:
            self._check_degrees()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_lock": None, "_raster": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state | {"_lock": threading.Lock()}

    def clean(self, values: Cells) -> Cells:
        """Blanks the fill values that rasters carry without declaring them."""
        fills = np.isin(values, _FILLS) | (np.abs(values) > 1e30)
        if self.dtype.kind in "iu" and self.dtype.itemsize > 1:
            fills |= values == np.iinfo(self.dtype).max
        values[fills] = np.nan
        return values

    def glance(self) -> Cells:
        """Some known values from all over the raster."""
        shape = min(self.whole.height, 500), min(self.whole.width, 500)
        values = self._read(self.whole, shape)
        return values[~np.isnan(values)]

    def marked_points(self, crs: str, most: int) -> Coordinates:
        """The centres of the pixels above 0, a row each."""
        found, count = [], 0
        for window in self.whole.split(math.isqrt(_READ_PIXELS)):
            rows, cols = np.argwhere(self._read(window) > 0).T.astype(np.float64)
            if (count := count + len(rows)) > most:
                raise InputError(f"{self.path} marks over {most:,} pixels: give it as lines")
            centres = apply(self.transform, cols + window.col + 0.5, rows + window.row + 0.5)
            found.append(np.column_stack(transformer(self._wkt, crs).transform(*centres)))
        points = np.concatenate(found)
        return np.compress(np.isfinite(points).all(axis=1), points, axis=0)

    def read(self, grid: Grid, tile: Tile, order: int) -> Cells:
        """NaN where the raster has nothing. Finer pixels are averaged unless order is NEAREST."""
        found = None
        for rows, cols in self._lattices(grid, tile):
            part = self._resample(rows, cols, tile, order)
            found = part if found is None else np.where(np.isnan(found), part, found)
        return np.full(tile.shape, np.nan, np.float32) if found is None else found

    def covers(self, grid: Grid, tile: Tile) -> NDArray[np.bool_]:
        """Which cells lie within the raster's outline, by half a pixel or more."""
        inside = np.zeros(tile.shape, bool)
        for lattice in self._lattices(grid, tile):
            rows, cols = (_at_cells(each, tile).round(3) for each in lattice)
            last_row, last_col = self.whole.height - 1, self.whole.width - 1
            inside |= (rows >= 0) & (rows <= last_row) & (cols >= 0) & (cols <= last_col)
        return inside

    def pixels_per_cell(self, grid: Grid, tile: Tile) -> float:
        """The area of a grid cell there, counted in this raster's pixels."""
        for rows, cols in self._lattices(grid, tile):
            # The steps down and across the lattice, each in rows and in columns of the raster.
            steps = [[np.diff(each, axis=i).mean() for i in (0, 1)] for each in (rows, cols)]
            return float(abs(np.linalg.det(steps))) / _LATTICE_STEP**2
        return math.nan

    def _lattices(self, grid: Grid, tile: Tile) -> list[tuple[Coordinates, Coordinates]]:
        """Where every few cells of the tile fall in the raster; twice if it ends at the tile."""
        reach = Tile(tile.row, tile.col, tile.height + _LATTICE_STEP, tile.width + _LATTICE_STEP)
        x, y = np.meshgrid(*(each[::_LATTICE_STEP] for each in grid.centres(reach)))
        x, y = transformer(grid.crs, self._wkt).transform(x, y)
        if not (np.isfinite(x).all() and np.isfinite(y).all()):
            return []
        turns = [0]
        if self._in_degrees:
            x, turns = (x - x[0, 0] + 180) % 360 + x[0, 0] - 180, [0, 360, -360]
        placed = [apply(~self.transform, x + turn, y) for turn in turns]
        return [(r - 0.5, c - 0.5) for c, r in placed if self.whole.overlap(_around(r, c))]

    def _resample(self, rows: Coordinates, cols: Coordinates, tile: Tile, order: int) -> Cells:
        corner = Tile(round(rows[0, 0]), round(cols[0, 0]), *tile.shape)
        own_rows, own_cols = np.indices(rows.shape) * _LATTICE_STEP
        misfit = np.hypot(rows - own_rows - corner.row, cols - own_cols - corner.col)
        if misfit.max() < 1e-3:  # the raster is on this very grid
            values = np.full(tile.shape, np.nan, np.float32)
            if window := self.whole.overlap(corner):
                values[window.within(corner)] = self._read(window)
            return values

        spacing = min(np.hypot(np.diff(rows, axis=i), np.diff(cols, axis=i)).min() for i in (0, 1))
        factor = max(1, int(spacing / _LATTICE_STEP + 0.01))
        wanted = _around(rows / factor, cols / factor).grown(3)
        window = self.whole.overlap(Tile(*(factor * each for each in wanted))) or self.whole
        values, steps = self._read_thinned(window, factor, order)
        rows = _at_cells((rows + 0.5 - window.row) / steps[0] - 0.5, tile)
        cols = _at_cells((cols + 0.5 - window.col) / steps[1] - 0.5, tile)
        return interpolate(values, rows, cols, order)

    def _read_thinned(
        self, window: Tile, factor: int, order: int
    ) -> tuple[Cells, tuple[float, float]]:
        if factor == 1:
            return self._read(window), (1, 1)
        if order == NEAREST:
            height, width = -(-window.height // factor), -(-window.width // factor)
            steps = window.height / height, window.width / width
            return self._read(window, (height, width)), steps
        rows, end = factor * max(1, _READ_PIXELS // window.width // factor), window.slices[0].stop
        strips = (
            window._replace(row=row, height=min(rows, end - row))
            for row in range(window.row, end, rows)
        )
        means = [block_mean(self._read(strip), factor) for strip in strips]
        return np.concatenate(means), (factor, factor)

    def _read(self, window: Tile, shape: tuple[int, int] | None = None) -> Cells:
        # One handle for all threads, so that a raster stored in long strips is decoded once.
        with self._lock, reading(self.path):
            self._raster = self._raster or open_checked(self.path)
            stored = self._raster.read(
                self.band, window=window_of(window), out_shape=shape, masked=True
            )
        with np.errstate(over="ignore"):
            values: Cells = stored.data.astype(np.float32, copy=False)
        values[stored.mask] = np.nan
        if self.nodata is not None:
            values[values == np.float32(self.nodata)] = np.nan
        if (self._scale, self._offset) != (1, 0):
            values = RasterSource.clean(self, values) * self._scale + self._offset
        return self.clean(values)

    def _check_degrees(self) -> None:
        across, down = np.array([0.0, self.whole.width]), np.array([0.0, self.whole.height])
        x, y = (np.abs(each).max() for each in apply(self.transform, across, down))
        if x > 540 or y > 91:
            raise InputError(
                f"{self.path} is marked as degrees but reaches {x:,.0f}, {y:,.0f}: its coordinates "
                "are swapped, or it needs its real CRS"
            )


def _at_cells(lattice: Coordinates, tile: Tile) -> Coordinates:
    return stretch(lattice, *(np.arange(size) / _LATTICE_STEP for size in tile.shape))


def _around(rows: Coordinates, cols: Coordinates) -> Tile:
    top, left = math.floor(rows.min()), math.floor(cols.min())
    return Tile(top, left, math.ceil(rows.max()) - top + 1, math.ceil(cols.max()) - left + 1)


def _only_band(raster: Any, path: Path, hint: str) -> int:
    bands = [i for i, colour in enumerate(raster.colorinterp, 1) if colour.name != "alpha"]
    names = raster.descriptions
    hinted = [i for i in bands if hint and (names[i - 1] or "").lower().startswith(hint)]
    if len(bands) == 1 or len(hinted) == 1:
        return (hinted or bands)[0]
    raise InputError(
        f"{path} has {len(bands)} bands: if it is not a coloured picture, name the band to read "
        "(dem_band, or a layer's band)"
    )
