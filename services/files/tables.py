"""The one reader of the tables that people save, as CSV, gzipped CSV or Excel."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from services.errors import InputError
from services.files import cells
from services.files.columns import Column, spellings, squeezed
from services.files.layout import data_rows, find_header, gather_columns, header_score

LATITUDE = ("latitude", "lat", "latitud", "breite", "geobreite", "纬度", "緯度")
LONGITUDE = ("longitude", "lon", "long", "lng", "longitud", "geolaenge", "经度", "經度", "経度")


@dataclass(frozen=True)
class Table:
    """Without its empty rows, comments, totals row, and repeats of the header."""

    name: str
    sheet: str | None
    preamble: list[list[str]]  # the filled cells of each row above the header
    columns: list[Column]
    lines: NDArray[np.int32]
    overlong: NDArray[np.bool_]  # rows that run past the header, so that their cells may be shifted
    cut_off: bool = False  # the file stops within its last row

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def header(self) -> list[str]:
        return [column.name for column in self.columns]

    def find(self, *names: str) -> Column | None:
        """The column with the first of these names that occurs, however it is spelled."""
        for name in names:
            key = squeezed(name)
            whole, parts = self._by_key
            found = whole.get(key) or parts.get(key, [])
            found = [column for column in found if column.name == name] or found
            if any(other.texts() != found[0].texts() for other in found[1:]):
                both = " and ".join(repr(column.name) for column in found[:2])
                raise InputError(f"{self.name} has two columns for {name}, {both}: rename one")
            if found:
                return found[0]
        return None

    @cached_property
    def _by_key(self) -> tuple[dict[str, list[Column]], dict[str, list[Column]]]:
        whole: dict[str, list[Column]] = defaultdict(list)
        parts: dict[str, list[Column]] = defaultdict(list)
        for column in self.columns:
            whole[squeezed(column.name)] += [column] if column.name else []
            for key in spellings(column.name):
                parts[key].append(column)
        return whole, parts

    def require(self, *names: str) -> Column:
        column = self.find(*names)
        if column is None:
            raise InputError(f"{self.name} has no column {names[0]!r}; it has {self.listing()}")
        return column

    def listing(self) -> str:
        return ", ".join(name[:50] for name in self.header[:40] if name)

    def take(self, rows: NDArray[np.bool_]) -> "Table":
        if rows.all():
            return self
        columns = [column.take(rows) for column in self.columns]
        kept = self.lines[rows], self.overlong[rows], self.cut_off and bool(rows[-1])
        return Table(self.name, self.sheet, self.preamble, columns, *kept)

    def overlong_message(self) -> str:
        return (
            f"{self.name}, line {self.lines[self.overlong.argmax()]} has more cells than the "
            "header: put quotes round text or numbers that hold the separator"
        )


def read_table(path: Path, expect: Collection[str] = ()) -> Table:
    """The table in a file. Names that its header may hold, `expect`, find it and its sheet."""
    tables = parse_tables(cells.read_bytes(path), path.name, expect)
    table = max(
        tables, key=lambda table: (len(table) > 0, header_score(table.header, tuple(expect)))
    )
    if not len(table):
        raise InputError(f"{table.name} has a header and no rows")
    if table.overlong.any():
        raise InputError(table.overlong_message())
    return table


def parse_tables(
    content: bytes, name: str, expect: Collection[str] = (), header: Sequence[str] | None = None
) -> list[Table]:
    """A table for each sheet that is not empty. Give `header` for a file that has none."""
    tables = []
    for sheet, rows in cells.sheets(content, name):
        label = f"{name}, sheet {sheet}" if sheet else name
        above, names, first = ([], header, 0) if header else find_header(rows, tuple(expect))
        if names:
            columns = gather_columns(label, names, rows, first)
            overlong = rows.filled_beyond(len(names), first)
            short = rows.widths[-1] < min(len(names), rows.widths[-2:][0])
            cut_off = bool(short) and rows.ends_within_line and first < len(rows)
            table = Table(label, sheet, above, columns, rows.lines[first:], overlong, cut_off)
            tables.append(table.take(data_rows(columns)))
    if not tables:
        raise InputError(f"{name} is empty")
    return tables


def read_positions(table: Table) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each row's longitude and latitude in degrees, NaN where blank."""
    found = []
    for names, limit in ((LONGITUDE, 360), (LATITUDE, 90)):
        column = table.require(*names)
        degrees = column.numbers(thousands=False)
        if (outside := np.abs(degrees) > limit).any():
            raise InputError(
                f"{column.where(int(outside.argmax()))}, beyond {limit} degrees: are latitude "
                "and longitude swapped, or in metres?"
            )
        found.append(np.where(degrees > 180, degrees - 360, degrees))
    return found[0], found[1]
