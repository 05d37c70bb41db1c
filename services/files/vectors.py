"""Reading users' vector files: safely, with their CRS checked and their shapes mended."""

import json
import tempfile
import warnings
import zipfile
import zlib
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import pyogrio
import shapely
from defusedxml import DefusedXmlException, ElementTree
from geopandas import GeoDataFrame
from pandas import concat
from pyogrio.errors import DataLayerError, DataSourceError

from models.grid import LONLAT, Grid
from services.errors import InputError

MAX_BYTES = 2**30
MAX_TEXT_BYTES = 256 * 2**20  # GeoJSON and KML take several times their size to parse
MAX_FEATURES = 5_000_000
VECTOR_SUFFIXES = (".gpkg", ".shp", ".geojson", ".json", ".kml", ".kmz", ".zip")

_STARTS = {".gpkg": b"SQLite format 3\0", ".shp": b"\0\0\x27\x0a"}
_SHAPEFILE_PARTS = (".shx", ".dbf", ".prj", ".cpg")


def is_vector(path: Path) -> bool:
    return path.suffix.lower() in VECTOR_SUFFIXES


def read_vector(path: Path, grid: Grid | None = None, layer: str | None = None) -> GeoDataFrame:
    """The features that have a shape, valid and two-dimensional.

    With a grid, they come in its CRS, without those on the far side of the Earth, and a file
    that meets the grid only with x and y exchanged is refused.
    """
    frame = _read(path, path, layer)
    frame = frame[~(frame.geometry.isna() | frame.geometry.is_empty)]
    if frame.empty:
        raise InputError(f"{path} has no features with a shape")
    if frame.crs is None or not (frame.crs.is_geographic or frame.crs.is_projected):
        raise InputError(
            f"{path} has no CRS: keep a shapefile's .prj beside it, or assign one in your GIS"
        )
    frame = frame.set_geometry(frame.geometry.force_2d())
    if frame.crs.is_geographic:
        _check_degrees(frame, path)
    if grid is not None:
        placed = _on_grid(frame, grid)
        if not _meets(placed, grid) and _meets(_on_grid(_exchanged(frame), grid), grid):
            raise _swapped(path)
        frame = placed
    return frame.set_geometry(_mended(frame.geometry.to_numpy()), crs=frame.crs).reset_index(
        drop=True
    )


def find_field(frame: GeoDataFrame, wanted: str, path: Path) -> str:
    """A field's name, whatever its letter case."""
    fields = attribute_fields(frame)
    alike = [name for name in fields if name.strip().casefold() == wanted.strip().casefold()]
    if not alike:
        raise InputError(f"{path} has no field {wanted!r}; it has {', '.join(fields) or 'none'}")
    return wanted if wanted in alike else alike[0]


def attribute_fields(frame: GeoDataFrame) -> list[str]:
    return [name for name in frame.columns if name != frame.geometry.name]


def _read(path: Path, shown: Path, layer: str | None) -> GeoDataFrame:
    suffix = path.suffix.lower()
    if not path.is_file():
        raise InputError(f"{shown} not found")
    if suffix not in VECTOR_SUFFIXES:
        raise InputError(f"{shown} is not a GeoPackage, shapefile, GeoJSON or KML file")
    limit = MAX_TEXT_BYTES if suffix in (".geojson", ".json", ".kml") else MAX_BYTES
    if path.stat().st_size > limit:
        raise InputError(f"{shown} is over the limit of {limit // 2**20} MB: clip it to the region")
    try:
        if suffix in (".zip", ".kmz"):
            with tempfile.TemporaryDirectory() as folder:
                return _read(_unpack(path, Path(folder)), shown, layer)
        with warnings.catch_warnings(action="ignore"):
            return _read_layers(_checked_source(path, shown), shown, layer, suffix == ".kml")
    except DefusedXmlException:
        raise InputError(f"{shown} declares XML entities, which are not read") from None
    except (
        DataSourceError,
        DataLayerError,
        ParseError,
        zipfile.BadZipFile,
        zlib.error,
        shapely.errors.GEOSException,
        RuntimeError,
        ValueError,
    ) as error:
        raise InputError(f"{shown} is damaged or incomplete ({error})") from None


def _checked_source(path: Path, shown: Path) -> str:
    """GDAL picks its driver by content, and some drivers follow links to other files and hosts."""
    suffix = path.suffix.lower()
    if suffix in (".geojson", ".json"):
        json.loads(path.read_bytes(), object_pairs_hook=_refuse_linked_crs)
        return f"GeoJSON:{path.absolute()}"
    with path.open("rb") as file:
        start = file.read(4096)
    if suffix == ".kml":
        genuine = ElementTree.parse(path).getroot().tag.rpartition("}")[2] == "kml"  # type: ignore[union-attr]
    else:
        genuine = start.startswith(_STARTS[suffix])
    if not genuine or b"<OGR" in start:
        raise InputError(f"{shown} is damaged, or is not the {suffix} file that its name says")
    return str(path.absolute())


def _refuse_linked_crs(members: list[tuple[str, Any]]) -> str | None:
    """Each object is reduced to its type, so the check holds no coordinates in memory."""
    kind = None
    for key, value in members:
        if key.lower() == "crs" and str(value).lower().startswith(("link", "url")):
            raise ValueError("its CRS is a link, which is not followed")
        if key.lower() == "type" and kind not in ("link", "url"):
            kind = str(value).lower()[:4]
    return kind


def _read_layers(source: str, shown: Path, layer: str | None, join: bool) -> GeoDataFrame:
    names = [name for name, shape in pyogrio.list_layers(source) if shape]
    if layer in names:
        names = [layer]
    elif layer or not names or (len(names) > 1 and not join):  # KML's folders come as layers
        listed = ", ".join(names) or "none"
        raise InputError(f"{shown} must hold one layer of shapes, or name one; it has {listed}")
    frames = [
        pyogrio.read_dataframe(source, layer=name, max_features=MAX_FEATURES + 1, on_invalid="fix")
        for name in names
    ]
    if sum(map(len, frames)) > MAX_FEATURES:
        raise InputError(f"{shown} has more than the limit of {MAX_FEATURES:,} features")
    return concat(frames, ignore_index=True)


def _unpack(archive: Path, folder: Path) -> Path:
    with zipfile.ZipFile(archive) as packed:
        members = [each for each in packed.infolist() if "__MACOSX" not in each.filename]
        if sum(member.file_size for member in members) > MAX_BYTES:
            raise InputError(f"{archive} unpacks to over the limit of {MAX_BYTES // 2**20} MB")
        main = [each for each in members if Path(each.filename).suffix.lower() in _PACKED]
        if len(main) != 1:
            raise InputError(f"{archive} must hold one vector file; it has {len(main)}")
        stem = Path(main[0].filename).with_suffix("")
        for member in members:
            name = Path(member.filename)
            if name.suffix.lower() in _PACKED + _SHAPEFILE_PARTS and name.with_suffix("") == stem:
                member.filename = f"layer{name.suffix.lower()}"
                packed.extract(member, folder)
    return folder / main[0].filename


_PACKED = (".shp", ".gpkg", ".geojson", ".kml")


def _check_degrees(frame: GeoDataFrame, path: Path) -> None:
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
    shapes[far] = shapely.intersection(_mended(shapes[far]), around)
    long = shapely.length(shapes) > 0.02
    shapes[long] = shapely.segmentize(_mended(shapes[long]), 0.02)
    return shapes


def _meets(frame: GeoDataFrame, grid: Grid) -> bool:
    return bool(frame.geometry.envelope.intersects(shapely.box(*grid.bounds)).any())


def _mended(shapes: Any) -> Any:
    invalid = ~shapely.is_valid(shapes)
    shapes = shapes.copy()
    shapes[invalid] = shapely.make_valid(shapes[invalid], method="structure")
    return shapes
