"""A ready table of landslide and stable samples, and which of its columns are fit to learn from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from models.grid import LONLAT, transformer
from models.learning.samples import Factor, Samples
from models.learning.scores import auc
from models.quake.geodesy import offsets_km
from services.errors import InputError
from services.files.columns import Column, name_key
from services.files.inventories import EASTING, NORTHING, checked_crs, read_coordinates, read_labels
from services.files.tables import LATITUDE, LONGITUDE, read_table

MAX_FEATURES = 200
MAX_ROWS_OF_A_KIND = 60_000
MAX_CLASSES = 250
MAX_COMPASS_CODE = 17  # sixteen points and flat ground
NO_DATA = (-9999, -99999, -32768)

_IDENTIFIER = re.compile(r"(.* )?(id|fid|gid|oid|uid|objectid|pointid|index|no|nr)|unnamed.*|row|")
_CLASSES = re.compile(r"lith|geol|soil|land ?(use|cover|form)|lulc|rock|class|type")
_POSITIONS = {name_key(name) for name in (*EASTING, *NORTHING, *LONGITUDE, *LATITUDE)}
_KINDS = {
    "climate": re.compile(r"rain\b|\brain|precip|\b(map|nee)\b"),
    "shaking": re.compile(r"pg[av]"),
}

LonLat = tuple[NDArray[np.float64], NDArray[np.float64]]


@dataclass(frozen=True)
class SampleTable:
    path: Path
    samples: Samples
    lonlat: LonLat | None  # if the CRS is known
    notes: list[str]


def read_samples(
    path: Path,
    label: str,
    x: str,
    y: str,
    features: Sequence[str] = (),
    categorical: Sequence[str] = (),
    crs: str | None = None,
) -> SampleTable:
    """Without `features`, every column is one unless it is a position, an id or a second label."""
    table, notes = read_table(path, [label, x, y]), []
    whole = [read_labels(table.require(label))]
    whole += [read_coordinates(table.require(name)) for name in (x, y)]
    complete = np.asarray(np.isfinite(whole).all(axis=0))
    if not complete.all():
        notes.append(f"{(~complete).sum():,} rows with no label or position are left out.")
        table = table.take(complete)
    true_rate = float(whole[0][complete].sum() / max(complete.sum(), 1))
    if (drawn := _drawn(whole[0][complete] == 1)) is not None:
        notes.append(f"{drawn.sum():,} of the {len(drawn):,} rows are used, drawn at random.")
        table, complete[complete.copy()] = table.take(drawn), drawn
    labels, east, north = np.array(whole)[:, complete]
    slid = labels == 1
    if slid.all() or not slid.any():
        raise InputError(f"{table.name} needs both landslides and stable samples in {label}")

    given = [table.require(name).name for name in (label, x, y)]
    as_classes = {table.require(name).name for name in categorical}
    named = list({c.name: c for c in map(table.require, features)}.values())
    if given[0] in [column.name for column in named]:
        raise InputError(f"{label} is the label, so it cannot be a feature too")
    columns = named or [column for column in table.columns if column.name not in given]
    if len(columns) > MAX_FEATURES:
        raise InputError(f"{table.name} has over {MAX_FEATURES} features: choose with --features")
    factors, layers = [], []
    for column in columns:
        factor, values = _feature(column, column.name in as_classes)
        fault = _fault(factor, values, slid)
        if fault and named:
            notes.append(f"{column.name} is used as asked, but {fault}.")
        elif fault and (column.name or not np.isnan(values).all()):
            notes.append(f"{column.name or 'A column with no name'} is left out: {fault}.")
        if named or not fault:
            factors.append(factor)
            layers.append(values)
    if not factors:
        raise InputError(f"{table.name} has no column to learn from. " + " ".join(notes))

    x_m, y_m, lonlat = _placed(table.name, east, north, crs)
    stack, weights = np.array(layers, np.float32), np.ones(len(slid))
    samples = Samples(factors, stack, slid, x_m, y_m, weights, true_rate)
    return SampleTable(path, samples, lonlat, notes)


def _drawn(slid: NDArray[np.bool_]) -> NDArray[np.bool_] | None:
    """The rows to keep, if there are more of either kind than any method gains from."""
    if max(slid.sum(), (~slid).sum()) <= MAX_ROWS_OF_A_KIND:
        return None
    drawn, random = np.zeros(len(slid), bool), np.random.default_rng(0)
    for kind in (slid, ~slid):
        drawn[random.permutation(np.flatnonzero(kind))[:MAX_ROWS_OF_A_KIND]] = True
    return drawn


def _feature(column: Column, categorical: bool) -> tuple[Factor, NDArray[np.float64]]:
    key, blank = name_key(column.name), column.blank()
    kind = next((kind for kind, words in _KINDS.items() if words.search(key)), "other")
    numeric = ~np.isnan(column.numbers(strict=False))
    if numeric.sum() <= (~blank).sum() / 2 or (categorical and not numeric[~blank].all()):
        spelt = [normalize("NFKC", text).casefold().rstrip(".") for text in column.distinct]
        texts = np.array(spelt, object)[column.codes]
        classes, codes = np.unique(texts[~blank], return_inverse=True)
        values = np.full(len(blank), np.nan)
        values[~blank] = codes
        return Factor(column.name, kind, True, classes.tolist()), values
    values = column.numbers()
    values[np.isin(values, NO_DATA) | (np.abs(values) > 1e30)] = np.nan
    distinct = np.unique(values[~np.isnan(values)])
    coded = len(distinct) <= MAX_CLASSES and (distinct % 1 == 0).all() and _CLASSES.search(key)
    if key == "aspect":
        coded = (distinct % 1 == 0).all() and (np.abs(distinct) <= MAX_COMPASS_CODE).all()
        values[values < -1] += 360  # -1 marks flat ground
    return Factor(column.name, kind, categorical or bool(coded)), values


def _fault(factor: Factor, values: NDArray[np.float64], slid: NDArray[np.bool_]) -> str:
    key = name_key(factor.name)
    marked = np.nan_to_num(values, nan=-np.inf)
    distinct = np.unique(marked)
    if len(distinct) == 1:
        return "it has one value or none"
    if key in _POSITIONS:
        return "it is a position"
    counts_rows = len(distinct) == len(values) and (np.abs(np.diff(values)) == 1).mean() > 0.9
    many_names = factor.categorical and len(distinct) > min(MAX_CLASSES, len(values) / 2)
    if _IDENTIFIER.fullmatch(key) or counts_rows or many_names:
        return "it names rows and does not describe the ground"
    if _gives_label_away(factor, marked, slid):
        return "it gives the label away"
    return ""


def _gives_label_away(factor: Factor, values: NDArray[np.float64], slid: NDArray[np.bool_]) -> bool:
    """What was measured on the landslides has one value, or none, on all the stable rows."""
    on_stable, counts = np.unique(values[~slid], return_counts=True)
    usual = on_stable[counts.argmax()]
    if counts.max() >= 0.995 * counts.sum() and (values[slid] != usual).mean() > 0.2:
        return True
    if factor.categorical:
        return bool(np.isin(values[slid], on_stable).mean() < 0.05)
    return "slope" not in factor.name.casefold() and abs(auc(slid, values) - 0.5) > 0.495


def _placed(
    name: str, x: NDArray[np.float64], y: NDArray[np.float64], crs: str | None
) -> tuple[NDArray[np.float64], NDArray[np.float64], LonLat | None]:
    """Metres east and north, and longitude and latitude where they can be known."""
    small = np.abs(x).max() <= 360 and np.abs(y).max() <= 180 and np.ptp(y) < 45
    if crs is None and not small:
        return x, y, None
    longitude, latitude = transformer(checked_crs(crs or LONLAT), LONLAT).transform(x, y)
    if not (np.isfinite(longitude).all() and (np.abs(latitude) <= 90).all()):
        raise InputError(
            f"{name} has impossible positions: are --x and --y swapped, or is --crs wrong?"
        )
    east, north = offsets_km(longitude[0], latitude[0], longitude, latitude)
    return east.astype(float) * 1000, north.astype(float) * 1000, (longitude, latitude)
