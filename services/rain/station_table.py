"""The general reader: a row for each reading, or a column for each station or day of the month."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from services.errors import InputError
from services.files.columns import Column, name_key
from services.files.dates import Stamps, dates_from_parts, read_stamps, read_times
from services.files.tables import Table
from services.rain import roles
from services.rain.options import TableOptions
from services.rain.positions import position_of, read_row_positions
from services.rain.rows import Gathered, pack_rows, split_by, usable
from services.rain.values import Values, read_attributes, read_flags, read_values
from services.store.rain import Station, Status

# More bad rows than this mean that the table was misunderstood, not mistyped.
_BAD_SHARE = 0.2
_UNNAMED_SHEET = re.compile(
    r"(sheet|tabelle|feuil|hoja|planilha|foglio|data|rain(fall)?)? ?\d{0,4}"
)
_RUNNING_TOTAL = re.compile(r"\b(cumul\w*|running|daily|today|since)\b")


@dataclass(frozen=True)
class _Series:
    """One column of rain. `station` is its name where the column itself gives it."""

    column: Column
    stamps: Stamps
    station: str | None = None
    pads_months: bool = False  # has cells for days that some months lack


def read_station_table(table: Table, options: TableOptions, gathered: Gathered) -> None:
    table = _whole_rows(table, gathered.notes)
    date = roles.date_column(table, options)
    stations = roles.station_column(table, options, date)
    positions = read_row_positions(table, gathered.notes)
    spans = table.find("DAPR") or roles.span_column(table)
    for series in _find_series(table, options, date, stations, gathered):
        values = _values(table, series.column, spans, options)
        keep = usable(series.stamps.days)
        _check_rows(table, series, date, values, keep, gathered.notes)
        stamps = series.stamps
        rows = pack_rows(stamps.days, values, stamps.minutes, stamps.utc_offset_minutes)
        if stations is None:
            name = series.station or _only_station(table, options)
            gathered.add(
                Station(name, *position_of(positions, np.flatnonzero(keep))), rows.compress(keep)
            )
            continue
        named = [name for name in stations.distinct if name]
        for at in split_by(stations.codes, keep):
            name = stations.text(at[0]) or (named[0] if len(named) == 1 else options.station or "")
            gathered.add(Station(name, *position_of(positions, at)), rows.take(at))


def _whole_rows(table: Table, notes: list[str]) -> Table:
    """Without the rows whose cells may be shifted, or the last if the file stops within it."""
    keep = ~table.overlong
    if not keep.all():
        _tolerate(table.overlong, len(table), table.overlong_message(), notes)
    if table.cut_off and keep[-1]:
        notes.append(f"{table.name}, line {table.lines[-1]} is cut off, and was skipped")
        keep[-1] = False
    if not keep.any():
        raise InputError(notes[-1])
    return table.take(keep)


def _find_series(
    table: Table,
    options: TableOptions,
    date: Column | None,
    stations: Column | None,
    gathered: Gathered,
) -> list[_Series]:
    if date is None and (by_day := roles.day_columns(table)):
        return [
            _Series(column, Stamps.untimed(dates_from_parts(table, day)), pads_months=day > 28)
            for day, column in by_day.items()
        ]
    time = table.find(*roles.TIME)
    stamps = _stamps(table, date, None if time is date else time, options, gathered)
    rain = roles.rain_column(table, options)
    if rain is not None:
        timed = (stamps.minutes > 0).any() and len(np.unique(stamps.minutes)) > 3
        if timed and not options.column and _RUNNING_TOTAL.search(name_key(rain.name)):
            raise InputError(
                f"{table.name}: {rain.name} may be a running total, which cannot be added up. "
                "Name the column (--column) that holds the rain of each row alone"
            )
        # A column picked from a wide table is named for its station.
        picked = options.column and not options.station and not roles.names_rain(rain)
        return [_Series(rain, stamps, roles.without_unit(rain.name) if picked else None)]
    if stations is not None:
        raise roles.ask_for_rain(table)
    columns = roles.station_columns(table, [date, time, roles.span_column(table)])
    return [_Series(column, stamps, roles.without_unit(column.name)) for column in columns]


def _stamps(
    table: Table,
    date: Column | None,
    time: Column | None,
    options: TableOptions,
    gathered: Gathered,
) -> Stamps:
    stamps = (
        read_stamps(date, options.date_format) if date else Stamps.untimed(dates_from_parts(table))
    )
    minutes, offsets, days = stamps.minutes, stamps.utc_offset_minutes, stamps.days
    if time is not None:
        written, offsets = read_times(time)
        if extra := table.find("minute", "minutes", "分"):
            written = written + extra.numbers(strict=False)
        unreadable = np.isnan(written) & ~time.blank() & usable(days)
        if unreadable.any():
            message = f"{time.where(int(unreadable.argmax()))}, which is not a time of day"
            _tolerate(unreadable, len(table), message, gathered.notes)
            days = np.where(unreadable, np.datetime64("NaT"), days)
        minutes = np.where(np.isnan(written), minutes, written)
    labels = [column.name for column in (date, time) if column] + (
        time.distinct[:1] if time else []
    )
    if any(re.search(r"(?<![a-z])(utc|gmt)\W*$", label.lower()) for label in labels):
        gathered.kept_in_utc, offsets = True, np.nan_to_num(offsets)
    return Stamps(days, minutes, offsets)


def _values(table: Table, column: Column, days: Column | None, options: TableOptions) -> Values:
    unit = roles.unit_of(table, column, options)

    def read(figures: Column) -> Values:
        values = read_values(figures, unit, options.missing)
        if attributes := table.find(f"{figures.name} attributes"):
            values.mark(read_attributes(attributes))
        return values

    values = read(column)
    if flags := table.find(f"{roles.without_unit(column.name)} flag", *roles.FLAG):
        values.mark(read_flags(flags))
    totals = table.find("MDPR")
    spans = days.numbers(strict=False) if days else np.broadcast_to(np.nan, len(table))
    if totals:
        values.add_totals(read(totals), spans)
    elif days:
        values.spread_over(spans)
    values.drop_impossible()
    return values


def _check_rows(
    table: Table,
    series: _Series,
    date: Column | None,
    values: Values,
    dated: NDArray[np.bool_],
    notes: list[str],
) -> None:
    """Rows with neither a date nor rain are footnotes, or days that a month lacks."""
    undated = ~dated & (values.status != Status.MISSING) & (not series.pads_months)
    if undated.any():
        row = int(undated.argmax())
        where = date.where(row) if date else f"{table.name}, line {table.lines[row]}"
        _tolerate(undated, len(table), f"{where}: there is no such date", notes)
    if (unreadable := values.unreadable & dated).any():
        message = f"{series.column.where(int(unreadable.argmax()))}, which is no amount of rain"
        filled = int((dated & ~series.column.blank()).sum())
        hint = ". If it marks a gap, say so (--missing)"
        _tolerate(unreadable, filled, message, notes, hint)


def _tolerate(
    bad: NDArray[np.bool_], of_rows: int, message: str, notes: list[str], hint: str = ""
) -> None:
    """A few bad rows are skipped, so that they do not hold up the rest."""
    count = int(bad.sum())
    message += f" ({count} such rows)" if count > 1 else ""
    if count > max(2, _BAD_SHARE * of_rows):
        raise InputError(message + hint)
    notes.append(f"{message}; skipped")


def _only_station(table: Table, options: TableOptions) -> str:
    """The name of the station in a table that has no column for it."""
    sheet = None if _UNNAMED_SHEET.fullmatch(name_key(table.sheet or "")) else table.sheet
    above = roles.preamble_value(table, "codigo", "code", *roles.STATION)
    name = above or sheet or options.station
    if not name:
        raise InputError(f"{table.name} does not name its station: give the name (--station)")
    return name
