"""`init`: the first config of a region."""

import json
import math
import os
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import shapely
from jinja2 import Environment, PackageLoader
from tzfpy import get_tz

from models.grid import LONLAT, Bounds
from services.errors import InputError
from services.files.atomic import replacing
from services.files.vectors import read_vector
from services.open_data.download import Box
from services.rain.open_meteo import spread_points
from warning.config import load_config
from warning.config.region import RegionConfig
from warning.prepare.elevation import Dem

OPEN_DATA = ("dem", "coarse_dem", "landcover", "places", "population")
SERVICES = (*OPEN_DATA, "forecast", "archive", "earthquakes")


@dataclass
class Request:
    folder: Path
    dem: Path | None = None
    dem_unit: str | None = None
    bbox: Bounds | None = None
    boundary: Path | None = None
    name: str | None = None
    timezone: str | None = None
    email: str | None = None
    urls: dict[str, str] = field(default_factory=dict)


def write_config(request: Request) -> Path:
    """Never replaces a config that differs, since it may hold someone's work."""
    if unknown := set(request.urls) - set(SERVICES):
        raise InputError(f"--url: {min(unknown)!r} is not one of {', '.join(SERVICES)}")
    path, text = request.folder / "config.toml", _render(request)
    if path.exists():
        if not _same_settings(path, text):
            raise InputError(f"{path} exists: edit it and run `slopewatch prepare`, or remove it")
        return path
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")
        try:
            load_config(draft)
        except InputError as error:
            raise InputError(str(error).removeprefix(f"{draft}: ")) from None
    for inbox in ("rain", "scenes"):
        (request.folder / "inbox" / inbox).mkdir(parents=True, exist_ok=True)
    return path


def _render(request: Request) -> str:
    bbox = request.bbox
    if not (bbox or request.dem):
        if not request.boundary:
            raise InputError("give --dem FILE, --bbox W S E N or --boundary FILE")
        bbox = _box_around(request.boundary)
    extent = _dem_extent(request.dem, request.dem_unit) if request.dem else bbox
    assert extent
    if not all(map(math.isfinite, extent)):
        raise InputError("--bbox must be four numbers: west, south, east, north")
    box = Box.of(*extent)
    middle = ((box.west + box.east) / 2 + 180) % 360 - 180, (box.south + box.north) / 2
    folder = request.folder.resolve()
    templates = Environment(loader=PackageLoader(__package__, "."), trim_blocks=True)
    templates.filters["toml"] = _toml
    return templates.get_template("config.toml.j2").render(
        name=request.name or folder.name,
        timezone=request.timezone or get_tz(*middle) or "UTC",
        dem=_relative(request.dem, folder),
        dem_unit=request.dem_unit,
        bbox=bbox,
        boundary=_relative(request.boundary, folder),
        email=request.email,
        urls=request.urls,
        mirrors={key: url for key, url in request.urls.items() if key in OPEN_DATA},
        points=spread_points(*extent) if bbox else spread_points(*extent, 4),
    )


def _dem_extent(path: Path, unit: Any) -> Bounds:
    if unit not in (None, "m", "ft"):
        raise InputError("--dem-unit must be m or ft")
    return Dem(path, RegionConfig(name="new", dem=path, dem_unit=unit)).grid.lonlat_bounds


def _box_around(boundary: Path) -> Bounds:
    lon, lat = shapely.get_coordinates(read_vector(boundary).to_crs(LONLAT).geometry).T
    # The narrower of the two ways round the Earth.
    lon = min(lon, lon % 360, key=lambda each: round(each.max() - each.min(), 6))
    west, south = (math.floor(each.min() * 100) / 100 for each in (lon, lat))
    east, north = (math.ceil(each.max() * 100) / 100 for each in (lon, lat))
    west, east = (round(each - 360, 2) if each > 180 else each for each in (west, east))
    return west, south, east, north


def _relative(path: Path | None, folder: Path) -> str | None:
    """A file inside the region's folder moves with it."""
    if path is None:
        return None
    path = Path(os.path.normpath(path.absolute()))
    return str(path.relative_to(folder) if path.is_relative_to(folder) else path)


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)  # its strings and arrays are also TOML's


def _same_settings(path: Path, text: str) -> bool:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig")) == tomllib.loads(text)
    except ValueError:
        return False
