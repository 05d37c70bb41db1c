"""GeoNames: which countries a box lies in, and their towns and villages."""

import csv
import re
import zipfile
import zlib
from pathlib import Path

import pandas as pd

from services.errors import InputError, SourceUnavailable
from services.files.atomic import write_whole
from services.http import fetch
from services.open_data.download import Box, Download
from services.open_data.remote_file import RemoteFile

CREDIT = "Places by GeoNames (CC BY 4.0)"
MAX_UNPACKED_BYTES = 2**30
MARGIN_DEGREES = 0.25

_COLUMNS = {1: "name", 4: "latitude", 5: "longitude", 6: "class", 7: "code", 8: "country"}
_COLUMNS[14] = "population"
_NOT_PLACES_TODAY = ("PPLH", "PPLQ", "PPLW", "PPLCH", "PPLX")  # historic, empty, or a town's part


def find_countries(box: Box, url: str, folder: Path) -> dict[str, str]:
    """Three-letter codes by two-letter code, for the towns in the box and just outside it."""
    index = RemoteFile(f"{_dump(url)}/cities500.zip", folder).want()
    try:
        towns = _read(index.fetch(), box, 10)
    except InputError as error:
        index.discard()
        raise SourceUnavailable(str(error)) from None
    if towns.empty:
        raise SourceUnavailable("GeoNames has no town near this box")
    near = set(towns["country"][towns["outside"] <= max(MARGIN_DEGREES, towns["outside"].min())])
    listing = fetch(f"{_dump(url)}/countryInfo.txt").body.decode(errors="replace")
    codes = dict(re.findall(r"^([A-Z]{2})\t([A-Z]{3})\t", listing, re.MULTILINE))
    if not near <= set(codes):
        raise SourceUnavailable("GeoNames' list of countries is incomplete")
    return {country: codes[country] for country in sorted(near)}


def plan_places(box: Box, countries: list[str], url: str, folder: Path) -> Download:
    """Whole countries' files, since the list of towns lacks most mountain villages."""
    files = [RemoteFile(f"{_dump(url)}/{country}.zip", folder).want() for country in countries]

    def build(path: Path) -> None:
        places = pd.concat([_read(file.path, box, MARGIN_DEGREES) for file in files])
        if places.empty:
            raise SourceUnavailable("GeoNames has no place in this box")
        # A name that starts like a formula would run as one in a spreadsheet.
        places["name"] = places["name"].str.lstrip("=+-@ \t")
        columns = ["name", "longitude", "latitude", "population"]
        write_whole(path, places[columns].to_csv(index=False, float_format="%.5f"))

    return Download(files, build)


def _read(archive: Path, box: Box, margin_degrees: float) -> pd.DataFrame:
    kept = []
    try:
        with zipfile.ZipFile(archive) as packed:
            member = packed.getinfo(f"{archive.stem}.txt")
            if member.file_size > MAX_UNPACKED_BYTES:
                raise ValueError("it unpacks to over 1 GB")
            with packed.open(member) as text:
                for rows in pd.read_csv(
                    text,
                    sep="\t",
                    header=None,
                    usecols=list(_COLUMNS),
                    dtype=str,
                    quoting=csv.QUOTE_NONE,
                    keep_default_na=False,  # NA is Namibia
                    chunksize=100_000,
                ):
                    kept.append(_places_near(rows.rename(columns=_COLUMNS), box, margin_degrees))
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError) as error:
        raise InputError(f"{archive.name} is not a GeoNames file ({error})") from None
    return pd.concat(kept)


def _places_near(rows: pd.DataFrame, box: Box, margin_degrees: float) -> pd.DataFrame:
    rows = rows[(rows["class"] == "P") & ~rows["code"].isin(_NOT_PLACES_TODAY)].copy()
    for column in ("longitude", "latitude", "population"):
        rows[column] = pd.to_numeric(rows[column], errors="coerce")
    rows["population"] = rows["population"].round().astype("Int64")
    rows["outside"] = box.degrees_outside(rows["longitude"], rows["latitude"])
    return rows[rows["outside"] <= margin_degrees]


def _dump(url: str) -> str:
    return f"{url.rstrip('/')}/export/dump"
