"""What a user's raster or vector file means as a layer: classes, numbers, counts or a distance."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import shapely
from geopandas import GeoDataFrame
from pandas import to_numeric

from models.grid import Cells, Grid, Tile
from models.terrain.interpolation import LINEAR, NEAREST
from services.errors import InputError
from services.files.vectors import MAX_FEATURES, attribute_fields, find_field, read_vector
from services.region.raster_source import RasterSource
from services.region.vector_source import Distance, Painted, Tally, line_km, polygons_only
from warning.config.region import LayerConfig
from warning.prepare.places import NEAR_M, clean_name

MAX_CLASSES = 2000
LIKELY_CLASSES = 40  # whole numbers with no more values than this are taken for codes

_CLASSES = {"lithology", "geology", "landcover", "landuse", "land_use", "soil", "landform"}
_NUMBERS = {"lsi", "ndvi", "population", "lithology_term", "landcover_term"}
_DISTANCES = {"faults", "rivers", "roads"}
_CLASS_FIELDS = ("xx", "litho", "unit", "formation", "class", "type", "code", "symbol", "name")
_BOOKKEEPING = re.compile(r"(f|o|g|object|ogc_f)?id_?\d*|shape_.*|area.*|perimeter|length")


class Values(NamedTuple):
    name: str
    read: Callable[[Tile], Any]
    categorical: bool = False
    classes: Sequence[str] = ()
    unit: str = ""


class Counts(RasterSource):
    def clean(self, values: Cells) -> Cells:
        values = super().clean(values)
        return np.fmax(values, 0)  # population grids leave empty land as nodata

    def per_cell(self, grid: Grid, tile: Tile) -> Cells:
        pixels = self.pixels_per_cell(grid, tile)
        return self.read(grid, tile, LINEAR if pixels > 1 else NEAREST) * np.float32(pixels)


def from_raster(name: str, settings: LayerConfig, grid: Grid, notes: list[str]) -> list[Values]:
    if name in _DISTANCES:
        return [_distance_from_raster(name, settings, grid, notes)]
    if name == "population":
        counts = Counts(settings.file, settings.band, settings.nodata)
        return [Values(name, partial(counts.per_cell, grid), unit="people")]
    source = RasterSource(settings.file, settings.band, settings.nodata)
    categorical = _stated_categorical(name, settings)
    if categorical is not False:
        codes = np.unique(source.glance())
        whole = bool((codes == codes.round()).all())
        if categorical is None and (categorical := whole and len(codes) <= LIKELY_CLASSES):
            notes.append(f"{name} is read as classes; set categorical = false if it is a quantity.")
        if categorical and (len(codes) > MAX_CLASSES or not whole):
            raise InputError(
                f"{settings.file} does not hold class codes: if {name} is a quantity, set "
                "categorical = false; else export it with nearest-neighbour resampling"
            )
    order = NEAREST if categorical else LINEAR
    return [Values(name, partial(source.read, grid, order=order), bool(categorical))]


def from_vector(name: str, settings: LayerConfig, grid: Grid, notes: list[str]) -> list[Values]:
    frame = read_vector(settings.file, grid, settings.layer)
    shapes = frame.geometry.to_numpy()
    _require_near(shapes, settings, grid)
    has_areas = bool(shapely.area(shapes).any())
    if name == "population":
        return [Values(name, _people(frame, settings, grid, has_areas), unit="people")]
    if name not in _DISTANCES and has_areas:
        return [_from_polygons(name, frame, settings, grid, notes)]
    if name in _CLASSES | _NUMBERS or settings.field:
        raise InputError(f"{settings.file} has no polygons, so it cannot give {name} to each cell")
    made = [Values(f"distance_to_{name}", Distance(grid, shapes), unit="m")]
    if name == "roads":
        made.append(Values("road_km", line_km(grid, shapes), unit="km"))
    return made


def _distance_from_raster(name: str, settings: LayerConfig, grid: Grid, notes: list[str]) -> Values:
    """It holds either the lines themselves, burnt in as codes, or the distance to them."""
    source = RasterSource(settings.file, settings.band, settings.nodata)
    values = source.glance()
    if np.count_nonzero(values) > len(values) / 2 and len(np.unique(values)) > LIKELY_CLASSES:
        notes.append(f"{name} is read as distances in metres.")
        return Values(f"distance_to_{name}", partial(source.read, grid, order=LINEAR), unit="m")
    points = np.asarray(shapely.points(source.marked_points(grid.crs, MAX_FEATURES)))
    _require_near(points, settings, grid)
    notes.append(f"{name} are read as the pixels above 0.")
    return Values(f"distance_to_{name}", Distance(grid, points), unit="m")


def _require_near(shapes: np.ndarray, settings: LayerConfig, grid: Grid) -> None:
    if not shapely.dwithin(shapely.envelope(shapes), shapely.box(*grid.bounds), NEAR_M).any():
        raise InputError(f"{settings.file} has nothing on or near the DEM: check its CRS")


def _stated_categorical(name: str, settings: LayerConfig) -> bool | None:
    if name in _NUMBERS or name.startswith("distance_to_"):
        return False
    return settings.categorical if settings.categorical is not None else name in _CLASSES or None


def _from_polygons(
    name: str, frame: GeoDataFrame, settings: LayerConfig, grid: Grid, notes: list[str]
) -> Values:
    categorical = _stated_categorical(name, settings)
    field = _field(name, frame, settings, categorical)
    if field is None:
        inside = Painted(grid, polygons_only(frame.geometry.to_numpy()), np.ones(len(frame)))
        notes.append(f"{name} has no fields, so it is 1 inside its polygons and 0 outside.")
        return Values(name, partial(_or_zero, inside), categorical=True)
    if categorical is None:
        column = frame[field]
        codes = column.dtype.kind in "iub" and column.nunique() <= LIKELY_CLASSES
        categorical = codes or column.dtype.kind not in "iuf"
    if not settings.field:
        meaning = "classes" if categorical else "a quantity"
        notes.append(
            f"{name} is read from the field {field}, as {meaning}; set field to change it."
        )
    # Small polygons are painted last, so that they show on a large one beneath.
    frame = frame.iloc[np.argsort(-frame.area.to_numpy(), kind="stable")]
    shapes = polygons_only(frame.geometry.to_numpy())
    if not categorical:
        return Values(name, Painted(grid, shapes, _numbers(frame, field, settings)))
    labels = [clean_name(value) for value in frame[field].tolist()]
    classes = sorted(set(labels) - {""})
    if len(classes) > MAX_CLASSES:
        raise InputError(f"{settings.file}: {field} has over {MAX_CLASSES} classes; set field")
    code_of = {label: code for code, label in enumerate(classes)}
    painted = Painted(grid, shapes, [code_of.get(label, np.nan) for label in labels])
    return Values(name, painted, True, classes)


def _field(
    name: str, frame: GeoDataFrame, settings: LayerConfig, categorical: bool | None
) -> str | None:
    if settings.field:
        return find_field(frame, settings.field, settings.file)
    fields = {
        field.lower(): field
        for field in attribute_fields(frame)
        if frame[field].notna().any() and not _BOOKKEEPING.fullmatch(field.lower())
    }
    usual = (name, name[:10], *(_CLASS_FIELDS if categorical else ()))
    if named := [fields[each] for each in usual if each in fields]:
        return named[0]
    if categorical is False:
        fields = {key: field for key, field in fields.items() if frame[field].dtype.kind in "iuf"}
    if len(fields) == 1 or (not fields and categorical is None):
        return next(iter(fields.values()), None)
    raise InputError(
        f'say which field of {settings.file.name} to read, as in {name} = {{ file = "...", '
        f'field = "..." }}; it has {", ".join(attribute_fields(frame)) or "none"}'
    )


def _numbers(frame: GeoDataFrame, field: str, settings: LayerConfig) -> np.ndarray:
    try:
        numbers = np.array(to_numeric(frame[field]), float)
    except (ValueError, TypeError) as error:
        raise InputError(f"{settings.file}: {field} must hold numbers ({error})") from None
    return np.where(np.isin(numbers, (settings.nodata or -9999, -9999)), np.nan, numbers)


def _people(
    frame: GeoDataFrame, settings: LayerConfig, grid: Grid, has_areas: bool
) -> Callable[[Tile], Cells]:
    field = _field("population", frame, settings, categorical=False) or ""
    people = np.fmax(_numbers(frame, field, settings), 0)
    if not has_areas:
        return Tally(grid, shapely.get_coordinates(frame.geometry.centroid), people)
    cells = np.maximum(frame.area.to_numpy() / grid.cell_m**2, 1)
    return Painted(grid, polygons_only(frame.geometry.to_numpy()), people / cells)


def _or_zero(painted: Painted, tile: Tile) -> Cells:
    return np.nan_to_num(painted(tile))
