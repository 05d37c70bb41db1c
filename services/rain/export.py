"""The stored rain, and its revisions, as CSV that is safe to open in a spreadsheet."""

import re
from collections.abc import Iterator, Sequence
from datetime import date

import numpy as np
from sqlalchemy import Connection, select

from services.rain.blocks import DAYS, Readings, read_blocks
from services.rain.record import day_number, status_in
from services.store.rain import Station, Status, rain_revisions

_LABELS = [status.label for status in Status]


def export_rain(
    db: Connection, stations: Sequence[Station], first: date = date.min, last: date = date.max
) -> Iterator[str]:
    """The header, then each station's lines."""
    yield "station,date,rain_mm,status\n"
    for station in stations:
        days = read_blocks(db, DAYS, [station.name], day_number(first), day_number(last))
        yield _lines(station.name, days[station.name], first, last, audit=None)


def export_revisions(
    db: Connection, stations: Sequence[Station], first: date = date.min, last: date = date.max
) -> Iterator[str]:
    """Every figure that was ever stored, in order of arrival, withdrawn ones included."""
    yield "station,date,rain_mm,status,span_days,received_at,origin\n"
    columns = rain_revisions.c
    for station in stations:
        query = select(rain_revisions).where(
            columns.station == station.name, columns.series == DAYS.name
        )
        for row in db.execute(query.order_by(columns.id)):
            audit = f"{row.received_at:%Y-%m-%dT%H:%M:%SZ},{text_cell(row.origin)}"
            yield _lines(station.name, np.frombuffer(row.readings, DAYS.dtype), first, last, audit)


def _lines(name: str, days: Readings, first: date, last: date, audit: str | None) -> str:
    days = days[(days["key"] >= day_number(first)) & (days["key"] <= day_number(last))]
    mm = days["mm"].astype(float).round(3)
    if audit is None:
        mm[status_in(days["status"], (Status.MISSING, Status.FAILED_QC))] = np.nan
    dates = days["key"].astype("datetime64[D]").astype(str).tolist()
    figures = ["" if figure != figure else str(figure) for figure in mm.tolist()]
    endings = [_LABELS[status] for status in days["status"].tolist()]
    if audit:
        endings = [f"{end},{span},{audit}" for end, span in zip(endings, days["span"], strict=True)]
    cell = text_cell(name)
    return "".join(
        f"{cell},{day},{figure},{end}\n"
        for day, figure, end in zip(dates, figures, endings, strict=True)
    )


def text_cell(text: str) -> str:
    """A spreadsheet would run a formula, even one after a semicolon that it takes to separate."""
    text = re.sub(r"(^|[;\t\r\n])(?=[ \"]*[-=+@])", r"\1'", text)
    return '"' + text.replace('"', '""') + '"' if re.search(r'[,";\t\r\n]', text) else text
