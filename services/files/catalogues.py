"""Catalogues of dated landslides: a plain table, an agency's incident list or NASA's GLC."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from models.grid import LONLAT, Coordinates, Grid, transformer
from services.errors import InputError
from services.files.columns import Column, name_key
from services.files.dates import DATE, DAY, MONTH, YEAR, dates_from_parts, read_dates
from services.files.inventories import EASTING, NORTHING, checked_crs, read_coordinates
from services.files.tables import LATITUDE, LONGITUDE, Table, read_positions, read_table

# The day of the failure comes before any other date, such as that of the report.
FAILURE_DATE = ("faildate", "failure_date", "landslide_date", "event_date", "ev_date", *DATE)
COUNT = ("count", "landslide_count", "n_landslides", "number_of_landslides", "landslides")
MAX_COUNT = 1_000_000
_TRIGGER = ("landslide_trigger", "ls_trig", "trigger")
_ACCURACY = ("location_accuracy", "loc_acc")
_NOT_RAIN = {
    "earthquake", "construction", "mining", "volcano", "vibration", "leaking pipe",
    "freeze thaw", "dam embankment collapse",
}  # fmt: skip


@dataclass(frozen=True)
class CatalogueOptions:
    date_column: str | None = None
    date_format: str | None = None
    crs: str | None = None  # of eastings and northings
    ignore_positions: bool = False


@dataclass(frozen=True)
class Catalogue:
    """A row for each entry. Positions are in the grid's CRS, and NaN where there is none."""

    name: str
    days: NDArray[np.datetime64]
    counts: NDArray[np.int64]
    x: Coordinates
    y: Coordinates
    precise: NDArray[np.bool_]  # the position is good to 1 km, for all that the file says
    notes: list[str]  # on what was left out

    def up_to(self, last: date) -> "Catalogue":
        kept = self.days <= np.datetime64(last)
        if not kept.any():
            raise InputError(f"{self.name} has no landslide up to {last}")
        places = self.x[kept], self.y[kept], self.precise[kept]
        return Catalogue(self.name, self.days[kept], self.counts[kept], *places, self.notes)


def read_catalogue(path: Path, grid: Grid, options: CatalogueOptions) -> Catalogue:
    """The entries that have a day, may be due to rain and are not known to lie off the grid."""
    named = (options.date_column,) if options.date_column else ()
    table = read_table(path, (*named, *FAILURE_DATE, *YEAR, *LATITUDE, *LONGITUDE))
    notes: list[str] = []
    days, counts = _days(table, options), _counts(table)
    x, y = _positions(table, grid, options, notes)
    kept = counts > 0
    for dropped, reason in (
        (np.isnat(days), "have no full date"),
        (_is_one_of(table.find(*_TRIGGER), _NOT_RAIN), "have another cause than rain"),
        (~np.isnan(x + y) & ~grid.contains(x, y), "lie outside the region"),
    ):
        if lost := int((kept & dropped).sum()):
            notes.append(f"{lost:,} of {len(table):,} entries {reason} and are left out.")
        kept &= ~dropped
    if not kept.any():
        raise InputError(f"{table.name} has no landslide to use. {' '.join(notes)}".strip())
    accuracy = table.find(*_ACCURACY)
    precise = ~np.isnan(x + y) & (_is_one_of(accuracy, {"exact", "1km"}) if accuracy else True)
    return Catalogue(path.name, days[kept], counts[kept], x[kept], y[kept], precise[kept], notes)


def _is_one_of(column: Column | None, words: set[str]) -> NDArray[np.bool_]:
    if column is None:
        return np.array(False)
    return np.array([name_key(text) in words for text in column.distinct], bool)[column.codes]


def _days(table: Table, options: CatalogueOptions) -> NDArray[np.datetime64]:
    named = options.date_column
    if column := table.require(named) if named else table.find(*FAILURE_DATE):
        return read_dates(column, options.date_format)
    if all(table.find(*names) for names in (YEAR, MONTH, DAY)):
        return dates_from_parts(table)
    raise InputError(
        f"{table.name} has no column 'date'; it has {table.listing()}: name the one that holds "
        "the day of each landslide with --date-column"
    )


def _counts(table: Table) -> NDArray[np.int64]:
    """One for each row, unless a column counts the day's landslides."""
    column = table.find(*COUNT)
    numbers = np.isfinite(column.numbers(strict=False)).sum() if column else 0
    if column is None or numbers <= (~column.blank()).sum() / 2:  # names, not counts
        return np.ones(len(table), np.int64)
    counts = column.numbers()
    if (wrong := ~((counts >= 0) & (counts <= MAX_COUNT) & (counts == np.rint(counts)))).any():
        raise InputError(f"{column.where(int(wrong.argmax()))}, which is no count of landslides")
    return counts.astype(np.int64)


def _positions(
    table: Table, grid: Grid, options: CatalogueOptions, notes: list[str]
) -> tuple[Coordinates, Coordinates]:
    nowhere = np.full(len(table), np.nan)
    if options.ignore_positions:
        return nowhere, nowhere
    east, north = table.find(*EASTING), table.find(*NORTHING)
    crs = options.crs and checked_crs(options.crs)
    if (table.find(*LONGITUDE) or table.find(*LATITUDE)) and not (crs and east and north):
        (first, second), crs = read_positions(table), LONLAT
    elif east and north:
        first, second = read_coordinates(east), read_coordinates(north)
        crs = crs or (None if (np.abs(np.r_[first, second]) > 360).any() else LONLAT)
    else:
        return nowhere, nowhere
    # A spreadsheet's 0, 0 stands for a blank.
    given = ~np.isnan(first + second) & ((first != 0) | (second != 0))
    if not given.any():
        return nowhere, nowhere
    project = transformer(crs or grid.crs, grid.crs).transform
    x, y = (
        np.where(given, np.nan_to_num(each, nan=1e12, posinf=1e12, neginf=1e12), np.nan)
        for each in project(first.tolist(), second.tolist())
    )
    if grid.contains(x, y).any():
        return x, y
    if grid.contains(*project(second[given].tolist(), first[given].tolist())).any():
        raise InputError(f"{table.name} has its coordinates swapped: exchange the two columns")
    if crs:
        raise InputError(
            f"every landslide in {table.name} lies outside the region: check the file, or use "
            "its dates alone with --ignore-positions"
        )
    notes.append(
        "The positions are not in the region's CRS, and are unused: name theirs with --crs."
    )
    return nowhere, nowhere
