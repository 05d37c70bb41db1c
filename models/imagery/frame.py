"""The pixels of a scene on the ground. Unlike the region's grid, they may be in degrees."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import shapely
from affine import Affine
from numpy.typing import ArrayLike, NDArray
from pyproj import Geod

from models.grid import LONLAT, Grid, Tile, transformer


@dataclass(frozen=True)
class Frame:
    crs: str
    transform: Affine
    width: int
    height: int

    @cached_property
    def pixel_m2(self) -> float:
        """The true area of the middle pixel."""
        cols = self.width // 2 + np.array([0, 1, 1, 0])
        rows = self.height // 2 + np.array([0, 0, 1, 1])
        area_m2, _ = Geod(ellps="WGS84").polygon_area_perimeter(*self.locate(cols, rows, LONLAT))
        return abs(area_m2)

    @property
    def pixel_m(self) -> float:
        return math.sqrt(self.pixel_m2)

    def tiles(self, size: int) -> list[Tile]:
        return Grid(self.crs, 0, 0, 1, self.width, self.height).tiles(size)

    def locate(
        self, cols: ArrayLike, rows: ArrayLike, crs: Any
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Positions in `crs`. A pixel's corner is at whole numbers, its centre half a step on."""
        x, y = self.transform @ (np.asarray(cols), np.asarray(rows))
        return transformer(self.crs, str(crs)).transform(x, y)

    def place(self, shapes: Any, crs: Any) -> Any:
        """Geometries drawn in columns and rows, in `crs`."""
        return shapely.transform(shapes, partial(self.locate, crs=crs), interleaved=False)

    def footprint(self, crs: Any = LONLAT) -> shapely.Polygon:
        outline = shapely.box(0, 0, self.width, self.height)
        return self.place(outline.segmentize(outline.length / 64), crs)

    def coarsened(self, factor: int) -> "Frame":
        return replace(
            self,
            transform=self.transform @ Affine.scale(factor),
            width=math.ceil(self.width / factor),
            height=math.ceil(self.height / factor),
        )

    def offset_in(self, other: "Frame") -> tuple[int, int] | None:
        """Our first row and column in `other`, if the two share their pixel edges."""
        if self.crs != other.crs:
            return None
        cols, rows = np.array([0, self.width, 0]), np.array([0, 0, self.height])
        there = np.array((~other.transform @ self.transform) @ (cols, rows)) - (cols, rows)
        col, row = np.round(there[:, 0])
        return (int(row), int(col)) if np.abs(there - [[col], [row]]).max() < 0.01 else None
