"""NOAA GHCN-Daily: its fixed-width and CSV station files, and its list of stations."""

import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from services.errors import InputError
from services.files.cells import decode
from services.files.dates import read_dates
from services.files.tables import parse_tables
from services.rain.rows import Gathered, pack_rows, split_by, usable
from services.rain.values import MM_PER_UNIT, Values, ghcn_flag
from services.store.rain import Station, Status

UNIT = "tenth-mm"
# A day's rain; a total over several days; and their number.
_ELEMENTS = ("PRCP", "MDPR", "DAPR")
_CSV_HEADER = ("id", "date", "element", "value", "m flag", "q flag", "s flag", "obs time")
_DLY_LINE = re.compile(rb"^\W{0,3}[A-Z]{2}[\w-]{9}\d{6}[A-Z\d]{4}[ \d-]{4}\d", re.MULTILINE)
_CSV_LINE = re.compile(
    rb'^\W{0,3}[A-Z]{2}[\w-]{9}[,;\t" ]+[\d/.-]{6,10}[,;\t" ]+[A-Z]{2}[A-Z\d]{2}[,;\t" ]+-?\d',
    re.MULTILINE,
)
_ELEMENT = re.compile(r"[A-Za-z0-9]{4}|(?i:element)|")
_DLY_WIDTH = 269
_RECORD = np.dtype([("date", "M8[D]"), ("element", "i1"), ("value", "f8"), ("flag", "u1")])


def is_ghcn(content: bytes) -> bool:
    start = _start(content)
    return bool(_DLY_LINE.search(start) or _CSV_LINE.search(start))


def read_ghcn(content: bytes, gathered: Gathered) -> None:
    (_read_dly if _DLY_LINE.search(_start(content)) else _read_csv)(content, gathered)


def is_station_list(content: bytes) -> bool:
    return bool(re.match(rb"[A-Z]{2}[\w-]{9} +-?\d+\.\d+ +-?\d+\.\d+ ", content))


def station_positions(listing: bytes, wanted: list[str]) -> dict[str, tuple[float, float]]:
    """Latitudes and longitudes from ghcnd-stations.txt."""
    positions = {}
    for name in wanted:
        line = rb"^%b ( *-?\d+\.\d+) ( *-?\d+\.\d+) " % re.escape(name.encode())
        if found := re.search(line, listing, re.MULTILINE):
            positions[name] = float(found[1]), float(found[2])
    return positions


def _start(content: bytes) -> bytes:
    return content[:2000].replace(b"\0", b"")  # UTF-16 has a NUL beside each of these letters


def _read_dly(content: bytes, gathered: Gathered) -> None:
    """A line for each month and element. Its fields can touch, so they are cut by position."""
    records: dict[str, list[tuple[int, int, float, int]]] = {}
    for number, line in enumerate(decode(content, gathered.file).splitlines(), start=1):
        if line[17:21] not in _ELEMENTS:
            continue
        element, line = _ELEMENTS.index(line[17:21]), line.ljust(_DLY_WIDTH)
        try:
            month = np.datetime64(f"{line[11:15]}-{line[15:17]}")
            first, end = (int(m.astype("M8[D]").astype(int)) for m in (month, month + 1))
            days = [
                (day, element, int(line[at : at + 5]), ghcn_flag(line[at + 5], line[at + 6]))
                for day, at in zip(range(first, end), range(21, _DLY_WIDTH, 8), strict=False)
            ]
            int(line[261:266])  # the last field shows that the line is whole
        except ValueError:
            gathered.notes.append(f"{gathered.file}, line {number} is damaged or cut off; skipped")
        else:
            records.setdefault(line[:11], []).extend(days)
    for name, found in records.items():
        _add_station(Station(name), np.array(found, _RECORD), gathered)


def _read_csv(content: bytes, gathered: Gathered) -> None:
    table = parse_tables(content, gathered.file, header=_CSV_HEADER)[0]
    element = table.require("element")
    wanted = np.array([text.upper() in _ELEMENTS for text in element.distinct], bool)[element.codes]
    if odd := [text for text in element.distinct if not _ELEMENT.fullmatch(text)]:
        gathered.notes.append(f"{element.where_text(odd[-1])}, which is no element; skipped")
    wanted[-1:] &= not table.cut_off
    table = table.take(wanted)
    if not len(table):
        raise InputError(f"{table.name} is a GHCN file with no rain (PRCP) in it")
    names, dates, element, value, measurement, quality, _, observed = table.columns
    records = np.empty(len(table), _RECORD)
    records["date"], records["value"] = read_dates(dates), value.numbers(strict=False)
    records["element"] = np.array([_ELEMENTS.index(e.upper()) for e in element.distinct])[
        element.codes
    ]
    flags = [[ghcn_flag(m, q) for q in quality.distinct[:99]] for m in measurement.distinct[:99]]
    records["flag"] = np.array(flags)[measurement.codes.clip(max=98), quality.codes.clip(max=98)]
    good = usable(records["date"]) & ~np.isnan(records["value"]) & ~table.overlong
    if not good.all():
        line = table.lines[good.argmin()]
        gathered.notes.append(f"{table.name}, line {line} is damaged; {(~good).sum()} skipped")
    for at in split_by(names.codes, good):
        latest = at[np.argsort(records["date"][at])[-30:]]
        time = Counter(map(observed.text, latest)).most_common(1)[0][0]
        day_ends = int(time) // 100 * 60 + int(time) % 100 if re.fullmatch(r"\d{3,4}", time) else 0
        station = Station(
            names.text(at[0]), day_ends_minutes=day_ends if 0 < day_ends <= 1440 else None
        )
        _add_station(station, records[at], gathered)


def _add_station(station: Station, records: NDArray[np.void], gathered: Gathered) -> None:
    records = records[usable(records["date"])]
    dates, at = np.unique(records["date"], return_inverse=True)
    figures = np.full((len(_ELEMENTS), len(dates)), np.nan)
    flags = np.full(figures.shape, Status.OK, np.uint8)
    figures[records["element"], at] = np.where(records["value"] < 0, np.nan, records["value"])
    flags[records["element"], at] = records["flag"]

    def values(element: int) -> Values:
        mm = figures[element] * MM_PER_UNIT[UNIT]
        status = np.where(np.isnan(mm), Status.MISSING, Status.OK).astype(np.uint8)
        read = Values(mm, status, np.ones(len(mm), np.uint16), np.zeros(len(mm), bool))
        read.mark(flags[element])
        return read

    daily = values(0)
    daily.add_totals(values(1), figures[2])
    daily.drop_impossible()
    gathered.add(station, pack_rows(dates, daily))
