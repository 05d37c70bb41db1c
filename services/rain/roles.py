"""Which column of a station table holds what, going by the names in its header."""

import re

from services.errors import InputError
from services.files.columns import Column, name_key
from services.files.dates import DATE, DAY, MONTH, YEAR
from services.files.tables import LATITUDE, LONGITUDE, Table
from services.rain.options import TableOptions
from services.rain.values import MM_PER_UNIT, cell_units, read_values, stated_unit

STATION = (
    *("station", "station id", "stations id", "station code", "station number", "station no"),
    *("gauge", "gauge id", "site", "site id", "stn", "station name", "gauge name", "site name"),
    *("estacao", "estacion", "stazione", "站号", "区站号", "站点", "站名"),
)
# These may name a station, or merely number the rows.
STATION_PERHAPS = ("id", "code", "codigo", "name", "location")
_TIME = ("time", "hour", "hr", "hh", "hora", "heure", "stunde", "uhrzeit", "时", "時", "时间")
TIME = tuple(name + clock for name in _TIME for clock in ("", " utc", " gmt", " local"))
FLAG = ("status", "flag", "quality", "quality flag", "qc", "completeness", "data completeness")
VALUE = ("value", "amount", "valor", "wert", "mm", "rr", "rsk")
HEADER_NAMES = (*DATE, *YEAR, *MONTH, *DAY, *STATION, *LATITUDE, "rain mm", "rainfall", "prcp")

_RAIN = re.compile(r"\b(rain(fall)?(mm|in)?|precip\w*|prcp|ppt|chuva|lluvia|pluie|pioggia|hujan)\b")
_RAIN_ELSEWHERE = re.compile(r"niederschlag|雨量|降水|降雨")
_ABOUT_RAIN = re.compile(
    r"\b(attributes|flags?|quality|qc|status|period|days|type|probability|station|name|id|date)\b"
)
_NOT_A_STATION = re.compile(r"(total|sum|mean|average|max|min|index|unnamed \d+|no|week|doy|)")
_DAY_OF_MONTH = re.compile(r"[^\W\d]{0,6} ?0?([1-9]|[12]\d|3[01])")


def date_column(table: Table, options: TableOptions) -> Column | None:
    """None where year, month and day have columns of their own."""
    if options.date_column:
        return table.require(options.date_column)
    if column := table.find(*DATE):
        return column
    if table.find(*YEAR) and table.find(*MONTH):
        if table.find(*DAY) or day_columns(table):
            return None
        raise InputError(f"{table.name} has no days: daily figures are needed, not monthly totals")
    named = _with_word(table, r"date|datum|fecha|timestamp|datetime")
    if len(named) > 1:
        raise _ask(table, "the date", "--date-column")
    if column := named[0] if named else table.find(*DAY, *TIME, "valid"):
        return column
    first = table.columns[0]
    if not first.name and any(first.distinct):  # as pandas writes its index
        return first
    raise _ask(table, "the date", "--date-column")


def has_dates(table: Table, options: TableOptions) -> bool:
    try:
        date_column(table, options)
    except InputError:
        return False
    return True


def station_column(table: Table, options: TableOptions, date: Column | None) -> Column | None:
    if options.station_column:
        return table.require(options.station_column)
    if column := table.find(*STATION):
        return column
    if named := _with_word(table, r"(stations?|gauge|site) (id|number|no|code|name)"):
        return named[0]
    for column in filter(None, map(table.find, STATION_PERHAPS)):
        one_each = 1 < len(column.distinct) == len(table)
        if not one_each or (date is not None and len(date.distinct) == 1):
            return column
    return None


def span_column(table: Table) -> Column | None:
    """The number of days that each figure covers."""
    named = _with_word(table, r"period\b.*\bdays")
    return named[0] if named else table.find("span days", "days of accumulation")


def day_columns(table: Table) -> dict[int, Column]:
    """In a table with a row for each month, the column of each of its days."""
    found = ((_DAY_OF_MONTH.fullmatch(name_key(column.name)), column) for column in table.columns)
    days = [(int(day[1]), column) for day, column in found if day]
    return dict(days) if [day for day, _ in days] == list(range(1, 32)) else {}


def rain_column(table: Table, options: TableOptions) -> Column | None:
    if options.column:
        return table.require(options.column, *options.column.split("/"))
    if column := table.find("rain_mm"):
        return column
    named = [column for column in table.columns if names_rain(column)]
    if len(named) > 1:
        raise ask_for_rain(table)
    return named[0] if named else table.find(*VALUE)


def names_rain(column: Column) -> bool:
    key = name_key(column.name)
    return bool(_RAIN.search(key) or _RAIN_ELSEWHERE.search(key)) and not _ABOUT_RAIN.search(key)


def without_unit(name: str) -> str:
    return re.sub(r"(\s*[(\[](mm|in|inches)[)\]]|[_ ]mm)$", "", name, flags=re.IGNORECASE)


def station_columns(table: Table, taken: list[Column | None]) -> list[Column]:
    """In a wide table, the columns of figures that have no other role."""
    others = (YEAR, MONTH, DAY, LATITUDE, LONGITUDE, FLAG, ("minute",), ("elevation",))
    used = {column.name for column in [*taken, *(table.find(*names) for names in others)] if column}
    columns = [
        column
        for column in table.columns
        if column.name not in used
        and not _NOT_A_STATION.fullmatch(name_key(column.name))
        and read_values(column, "mm").unreadable.mean() <= 0.5
    ]
    if not columns:
        raise ask_for_rain(table)
    return columns


def unit_of(table: Table, column: Column, options: TableOptions) -> str:
    """From the user, or else from the file. Where they disagree, neither is believed."""
    stated = {stated_unit(column.name), *cell_units(column)}
    if units := table.find("unit", "units"):
        stated |= {stated_unit(text) or text for text in units.distinct if text}
    found = sorted(unit for unit in stated if unit)
    if len(found) > 1 or (found and options.unit not in (None, found[0])):
        given = f", but the unit given is {options.unit}" if options.unit else ""
        raise InputError(f"{table.name}: {column.name} is in {' and '.join(found)}{given}")
    titles = {
        stated_unit(line)
        for line in map(" ".join, table.preamble)
        if re.search(r"\bunits?\b", key := name_key(line)) or _RAIN.search(key)
    } - {None}
    unit = options.unit or (found[0] if found else titles.pop() if len(titles) == 1 else None)
    if unit not in MM_PER_UNIT:
        raise InputError(
            f"{table.name} does not state the unit of {column.name}: "
            "give it (--unit) as mm, in or tenth-mm"
        )
    return unit


def preamble_value(table: Table, *names: str) -> str | None:
    """From a line above the header such as "LATITUDE:;-8,05"."""
    pairs = [row if len(row) > 1 else row[0].split(":", 1) for row in table.preamble]
    values = {name_key(pair[0].split("(")[0]): pair[1].strip() for pair in pairs if len(pair) == 2}
    return next((values[name] for name in names if values.get(name)), None)


def ask_for_rain(table: Table) -> InputError:
    return _ask(table, "the rain", "--column")


def _with_word(table: Table, pattern: str) -> list[Column]:
    return [c for c in table.columns if re.search(rf"\b({pattern})\b", name_key(c.name))]


def _ask(table: Table, what: str, option: str) -> InputError:
    return InputError(
        f"{table.name}: which column holds {what}? Name it ({option}); there are {table.listing()}"
    )
