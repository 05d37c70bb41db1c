"""Landslide inventories, as shapes or as a table of positions, and the area that was mapped."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from pyproj import CRS
from pyproj.exceptions import CRSError

from models.grid import LONLAT, Grid, transformer
from services.errors import InputError
from services.files.columns import Column, spellings, squeezed
from services.files.tables import LATITUDE, LONGITUDE, Table, read_positions, read_table
from services.files.vectors import attribute_fields, is_vector, read_vector

Shapes = NDArray[Any]
Note = Callable[[str], None]

EASTING = ("x", "easting", "east", "point_x", "x_coord", "xcoord", "utm_x", "utm_e")
NORTHING = ("y", "northing", "north", "point_y", "y_coord", "ycoord", "utm_y", "utm_n")
OUTLINE = ("wkt", "geometry", "geom", "the_geom")
LABEL = ("label", "presence", "landslide", "is_landslide", "slid", "lslpts")

_YES, _NO = {"true", "t", "yes", "y", "landslide"}, {"false", "f", "no", "n", "stable"}


def read_inventory(
    path: Path, grid: Grid, crs: str | None = None, note: Note = lambda _: None
) -> Shapes:
    """The landslides that touch the grid, in its CRS. `crs` is that of a table's x and y.

    `note` is told of whatever is left out.
    """
    if is_vector(path):
        shapes = _vector_shapes(path, grid, note)
    else:
        shapes = _table_shapes(
            read_table(path, LONGITUDE + LATITUDE + EASTING + OUTLINE), grid, crs, note
        )
    inside: Shapes = shapes[_on_grid(shapes, grid)]
    if not len(inside):
        raise InputError(
            f"every landslide in {path} lies outside the region ({_extent(grid)}): "
            "check the file and its CRS"
        )
    if len(inside) < len(shapes):
        note(f"{len(shapes) - len(inside):,} landslides outside the region are left out.")
    return inside


def read_mapped_area(path: Path, grid: Grid) -> shapely.Geometry:
    """The ground where landslides were looked for, cut to the grid."""
    shapes = read_vector(path, grid).geometry.to_numpy()
    if len(shapes) and not shapely.area(shapes).any():
        raise InputError(f"{path} has no polygons: a mapped area must be an area")
    area = shapely.union_all(shapes[shapely.area(shapes) > 0]) & shapely.box(*grid.bounds)
    if not area.area:
        raise InputError(f"the mapped area {path} lies outside the region ({_extent(grid)})")
    return area


def read_labels(column: Column) -> NDArray[np.float64]:
    """1 for a landslide, 0 for stable ground, NaN for a blank."""
    labels = _labels(column)
    if (unknown := np.isnan(labels) & ~column.blank()).any():
        raise InputError(
            f"{column.where(int(unknown.argmax()))}: a label must be 1 or 0, true or false, "
            "or yes or no"
        )
    return labels


def checked_crs(text: str) -> str:
    try:
        crs = CRS.from_user_input(text)
    except CRSError:
        crs = None
    if crs is None or not (crs.is_geographic or crs.is_projected):
        raise InputError(f"{text[:40]!r} is not a CRS: give a code such as EPSG:32643")
    return crs.to_string()


def _labels(column: Column) -> NDArray[np.float64]:
    words = np.array([text.casefold() for text in column.distinct], object)
    numbers = column.numbers(strict=False, thousands=False)
    yes = np.isin(words, list(_YES))[column.codes] | (numbers == 1)
    no = np.isin(words, list(_NO))[column.codes] | (numbers == 0)
    return np.where(yes, 1.0, np.where(no, 0.0, np.nan))


def _not_stable(label: Column, note: Note) -> NDArray[np.bool_]:
    """A file of samples lists stable points too, and they are no landslides."""
    labels = _labels(label)
    if set(labels[~label.blank()]) != {0, 1}:
        return np.ones(len(labels), bool)
    note(f"Rows whose {label.name} is 0 or false are left out.")
    return np.asarray(labels != 0)


def _vector_shapes(path: Path, grid: Grid, note: Note) -> Shapes:
    frame = read_vector(path, grid)
    shapes: Shapes = frame.geometry.to_numpy()
    if left_out := frame.attrs["left_out"]:
        note(f"{left_out:,} features with no shape, or far from the region, are left out.")
    for name in attribute_fields(frame):
        if spellings(name) & set(map(squeezed, LABEL)):
            codes, values = frame[name].astype("string").fillna("").str.strip().factorize()
            rows = np.arange(len(frame), dtype=np.int32)
            return shapes[_not_stable(Column(path.name, name, list(values), codes, rows), note)]
    return shapes


def _table_shapes(table: Table, grid: Grid, crs: str | None, note: Note) -> Shapes:
    if label := table.find(*LABEL):
        table = table.take(_not_stable(label, note))
    shapes, crs = _written_shapes(table, crs and checked_crs(crs))
    shapes = shapes[np.isfinite(shapely.bounds(shapes)).all(axis=1)]
    if not len(shapes):
        raise InputError(f"{table.name} has no row with a position")
    if len(shapes) < len(table):
        note(f"{len(table) - len(shapes):,} rows with no position are left out.")
    degrees = np.abs(shapely.total_bounds(shapes)).max() <= 360
    source = crs or (LONLAT if degrees else grid.crs)

    def placed(order: int) -> Shapes:
        project = transformer(source, grid.crs).transform
        moved = shapely.transform(shapes, lambda xy: np.column_stack(project(*xy.T[::order])))
        return np.asarray(moved[np.isfinite(shapely.bounds(moved)).all(axis=1)])

    result = placed(1)
    if not _on_grid(result, grid).any():
        if _on_grid(placed(-1), grid).any():
            raise InputError(f"{table.name} has its coordinates swapped: exchange the two columns")
        if not crs and not degrees:
            raise InputError(
                f"{table.name} is in metres, and lies outside the region if read in the region's "
                "CRS: give its own with --crs"
            )
    return np.asarray(shapely.make_valid(result, method="structure"))


def _written_shapes(table: Table, crs: str | None) -> tuple[Shapes, str | None]:
    if outline := table.find(*OUTLINE):
        shapes = shapely.from_wkt(outline.texts(), on_invalid="ignore")
        unread = shapely.is_missing(shapes) & ~outline.blank()
        if not unread.any():
            return shapely.force_2d(shapes), crs
        if not unread.all():  # otherwise the column is something else, such as a description
            raise InputError(f"{outline.where(int(unread.argmax()))}, which is not a WKT shape")
    x, y = table.find(*EASTING), table.find(*NORTHING)
    if table.find(*LONGITUDE) and table.find(*LATITUDE) and not (crs and x and y):
        return shapely.points(*read_positions(table)), LONLAT
    if x and y:
        return shapely.points(read_coordinates(x), read_coordinates(y)), crs
    raise InputError(
        f"{table.name} needs the columns longitude and latitude, x and y, or wkt; "
        f"it has {table.listing()}"
    )


def read_coordinates(column: Column) -> NDArray[np.float64]:
    """Degrees or metres. Only metres can have thousands marks."""
    as_degrees = column.numbers(strict=False, thousands=False)
    small = (np.abs(as_degrees) <= 180) | column.blank()
    return as_degrees if small.all() else column.numbers()


def _on_grid(shapes: Shapes, grid: Grid) -> NDArray[np.bool_]:
    return np.asarray(shapely.intersects(shapely.envelope(shapes), shapely.box(*grid.bounds)))


def _extent(grid: Grid) -> str:
    west, south, east, north = grid.lonlat_bounds
    return f"longitude {west:.2f} to {east:.2f}, latitude {south:.2f} to {north:.2f}"
