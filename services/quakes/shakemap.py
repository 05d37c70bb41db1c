"""Reading a ShakeMap's grid.xml, of version 3.5 or 4."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import Element, ParseError

import numpy as np
from defusedxml.ElementTree import parse

from models.quake.shaking_grid import ShakingGrid
from services.errors import InputError
from services.files.atomic import replacing

MAX_BYTES = 128 * 2**20  # the largest earthquakes have about 50 MB
_PGA_UNITS = {"": 0.01, "pctg": 0.01, "%g": 0.01, "g": 1.0}
_PGV_UNITS = {"": 1.0, "cms": 1.0, "cm/s": 1.0, "m/s": 100.0}


@dataclass(frozen=True)
class ShakeMap:
    grid: ShakingGrid
    version: str
    stations: int  # with none, it is a prediction like our own


def read_shakemap(path: Path) -> ShakeMap:
    """From grid.xml, or from the grid.xml.zip that USGS offers beside it."""
    try:
        if not zipfile.is_zipfile(path):
            with path.open("rb") as file:
                return _parse(file)
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if name.lower().endswith(".xml")]
            if not names:
                raise ValueError("the archive holds no .xml file")
            with archive.open(names[0]) as member:
                return _parse(member)
    except (OSError, ValueError, LookupError, ParseError, zipfile.BadZipFile) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{path.name} is not a usable ShakeMap grid.xml: {cause}") from None


def save_grid(path: Path, grid: ShakingGrid) -> None:
    """In a form that loads in milliseconds."""
    with replacing(path) as partial, partial.open("wb") as file:
        bounds = [grid.west, grid.south, grid.east, grid.north]
        np.savez(file, bounds=bounds, pga_g=grid.pga_g, pgv_cms=grid.pgv_cms)


def load_grid(path: Path) -> ShakingGrid:
    try:
        with np.load(path) as saved:
            west, south, east, north = saved["bounds"].tolist()
            return ShakingGrid(west, south, east, north, saved["pga_g"], saved["pgv_cms"])
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"the stored ShakeMap {path.name} cannot be read: {error}") from None


def _parse(file: IO[bytes]) -> ShakeMap:
    content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ValueError(f"it is over the limit of {MAX_BYTES // 2**20} MB")
    root = parse(io.BytesIO(content.lstrip()), forbid_dtd=True).getroot()
    if root is None:
        raise ValueError("it is empty")
    layout = _child(root, "grid_specification").attrib
    west, south, east, north = (
        float(layout[name]) for name in ("lon_min", "lat_min", "lon_max", "lat_max")
    )
    shape = int(layout["nlat"]), int(layout["nlon"])
    east += 360 * (east < west)
    if min(shape) < 2 or not (-90 <= south < north <= 90 and 0 < east - west <= 360):
        raise ValueError("its grid_specification describes no area")
    pga_g, pgv_cms = _columns(root, shape)
    counts = (
        int(float(entry.get("numsta") or 0))
        for entry in root.iterfind("{*}event_specific_uncertainty")
        if entry.get("name", "").lower() in ("pga", "pgv")
    )
    grid = ShakingGrid(west, south, east, north, pga_g, pgv_cms)
    return ShakeMap(grid, root.get("shakemap_version", ""), max(counts, default=0))


def _columns(root: Element, shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    fields = {field.attrib["name"].upper(): field for field in root.iterfind("{*}grid_field")}
    wanted = (fields["PGA"], _PGA_UNITS), (fields["PGV"], _PGV_UNITS)
    lines = (_child(root, "grid_data").text or "").strip().splitlines()
    if not lines:
        raise ValueError("its grid_data is empty")
    indices = [int(field.attrib["index"]) - 1 for field, _ in wanted]
    values = np.loadtxt(lines, np.float32, usecols=indices, ndmin=2)
    if len(values) != shape[0] * shape[1]:
        raise ValueError(f"it has {len(values):,} of its {shape[0] * shape[1]:,} nodes")
    values[~np.isfinite(values) | (values < 0)] = np.nan
    if not (values > 0).any(axis=0).all():
        raise ValueError("it holds no shaking")
    columns = []
    for (field, units), column in zip(wanted, values.T, strict=True):
        unit = field.get("units", "").strip().lower()
        if unit not in units:
            raise ValueError(f"{field.get('name')} is in {unit!r}, an unknown unit")
        columns.append(column.reshape(shape) * units[unit])
    return columns[0], columns[1]


def _child(root: Element, name: str) -> Element:
    child = root.find(f"{{*}}{name}")
    if child is None:
        raise KeyError(name)
    return child
