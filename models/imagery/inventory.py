"""The figures of a landslide inventory (Eritrea section 2.1). Shapes are in metres."""

from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from rasterio.features import rasterize

from models.grid import Cells, Grid

CELL_M = 1000.0
BINS_PER_DECADE = 5
MIN_FOR_FIT = 100


class Grids(NamedTuple):
    """NaN in a cell where nobody looked."""

    grid: Grid
    lap: Cells  # per cent of the cell's area that slid; a landslide is split between its cells
    lnd: Cells  # centroids per km²
    esi07: Cells  # the highest degree of those, or 0


class FrequencyArea(NamedTuple):
    area_m2: NDArray[np.float64]  # the middle of each bin that holds a landslide
    density: NDArray[np.float64]  # landslides per m² of bin width (Malamud et al. 2004)
    rollover_m2: float | None  # the commonest size; the inventory is incomplete below it
    tail_m2: float | None  # the largest fifth starts here
    exponent: float | None  # β, where density falls as area ^ -β in that tail


class Density(NamedTuple):
    label: str
    ground_km2: float
    landslides: int
    per_km2: float | None


def kilometre_grid(crs: str, bounds: NDArray[np.float64]) -> Grid:
    west, south = np.floor(bounds[:2] / CELL_M)
    east, north = np.floor(bounds[2:] / CELL_M) + 1
    return Grid(crs, west * CELL_M, north * CELL_M, CELL_M, int(east - west), int(north - south))


def inventory_grids(
    grid: Grid, shapes: NDArray[Any], degrees: NDArray[Any], assessed: shapely.Geometry
) -> Grids:
    lap, lnd, esi07 = np.zeros((3, *grid.shape), np.float32)
    centres = shapely.get_coordinates(shapely.centroid(shapes))
    cells = grid.cell_of(*centres.T)
    np.add.at(lnd, cells, 1 / grid.cell_km2)
    np.maximum.at(esi07, cells, degrees)

    merged = shapely.get_parts(shapely.disjoint_subset_union_all(shapes))  # overlaps count once
    left, bottom, right, top = shapely.bounds(merged).T
    spans = zip(*grid.cell_of(left, top), *grid.cell_of(right, bottom), strict=True)
    for shape, (top_row, left_col, low_row, right_col) in zip(merged, spans, strict=True):
        rows, cols = np.mgrid[top_row : min(low_row + 1, grid.height), left_col : right_col + 1]
        x, y = grid.west + cols * grid.cell_m, grid.north - rows * grid.cell_m
        squares = shapely.box(x, y - grid.cell_m, x + grid.cell_m, y)
        pieces = shape if squares.size == 1 else shapely.intersection(shape, squares)
        lap[rows, cols] += 100 * shapely.area(pieces) / grid.cell_m**2

    looked = (lap > 0) | (lnd > 0)
    if not assessed.is_empty:
        looked |= rasterize([assessed], grid.shape, transform=grid.transform, all_touched=True) > 0
    return Grids(grid, *(np.where(looked, part, np.float32("nan")) for part in (lap, lnd, esi07)))


def frequency_area(area_m2: NDArray[np.float64]) -> FrequencyArea:
    area_m2 = area_m2[area_m2 > 0]
    bins, counts = np.unique(np.floor(np.log10(area_m2) * BINS_PER_DECADE), return_counts=True)
    low, middle, high = (10 ** ((bins + part) / BINS_PER_DECADE) for part in (0, 0.5, 1))
    density = counts / (high - low)
    if len(area_m2) < MIN_FOR_FIT:
        return FrequencyArea(middle, density, None, None, None)
    # A lone sliver in a very narrow bin is not a peak.
    rollover = float(middle[np.argmax(density * (counts >= max(3, len(area_m2) / 200)))])
    start = float(np.quantile(area_m2, 0.8))
    excess = np.log(area_m2[area_m2 >= start] / start).mean()
    exponent = float(1 + 1 / excess) if excess > 0 else None  # maximum likelihood
    return FrequencyArea(middle, density, rollover, start, exponent)


def ground_points(assessed: shapely.Geometry, count: int = 200_000) -> NDArray[np.float64]:
    """An even lattice of about that many (x, y) inside, each standing for the same area."""
    west, south, east, north = assessed.bounds
    step = np.sqrt(max(assessed.area, assessed.envelope.area / 20) / count)
    x, y = np.meshgrid(
        np.arange(west + step / 2, east, step), np.arange(south + step / 2, north, step)
    )
    inside = shapely.contains_xy(assessed, x, y)
    return np.column_stack([x[inside], y[inside]])


def density_by_class(
    labels: list[str],
    of_ground: NDArray[np.int64],
    point_km2: float,
    of_landslides: NDArray[np.int64],
) -> list[Density]:
    """Classes index `labels`, and are -1 where unknown. Classes that are absent are left out."""
    points, counts = (
        np.roll(np.bincount(classes + 1, minlength=len(labels) + 1), -1).tolist()
        for classes in (of_ground, of_landslides)
    )
    return [
        Density(label, ground * point_km2, count, count / (ground * point_km2) if ground else None)
        for label, ground, count in zip([*labels, "unknown"], points, counts, strict=True)
        if ground or count
    ]
