"""Taking readings into the store, whatever their source."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sqlalchemy import Connection

from services.rain.blocks import (
    DAYS,
    INTERVALS,
    Readings,
    Series,
    changed_blocks,
    read_blocks,
    write_blocks,
)
from services.rain.intervals import (
    DAILY_GAP_MINUTES,
    NEIGHBOUR_DAYS,
    READING_SLACK_MINUTES,
    daily_readings,
    day_totals,
    place_intervals,
    typical_step,
)
from services.rain.merge import merge, one_per_key
from services.rain.record import date_of, day_number, status_in
from services.rain.report import Report, overlaid, station_key
from services.store.rain import (
    DAY_MINUTES,
    Station,
    Status,
    all_stations,
    rain_revisions,
    save_stations,
)

EXTREME_MM = 500.0
MOVED_DEGREES = 0.05
_PROMPT = timedelta(minutes=READING_SLACK_MINUTES)
_SETTLED = (Status.OK, Status.TRACE, Status.INCOMPLETE)


@dataclass(frozen=True)
class Receipt:
    origin: str  # the file or service, for the audit
    received_at: datetime
    region_zone: tzinfo = UTC
    age: timedelta = timedelta()  # of the file: a total written before its day ended is partial
    extreme_mm: float = EXTREME_MM


@dataclass
class Stored:
    stations: list[Station] = field(default_factory=list)
    days: int = 0
    changed_days: int = 0
    newest: datetime | None = None  # when the latest figure was measured
    notes: list[str] = field(default_factory=list)  # for the operator


def store_reports(db: Connection, reports: Sequence[Report], receipt: Receipt) -> Stored:
    """Store what is new or corrected, and keep each change as a revision. Safe to repeat."""
    known = {station_key(station.name): station for station in all_stations(db)}
    before = [known.get(station_key(report.station.name)) for report in reports]
    names = [station.name for station in before if station]
    spans = [keys for r in reports for keys in (r.days["key"], r.timed["day"]) if len(keys)]
    first = min((int(keys.min()) for keys in spans), default=0) - 2 * NEIGHBOUR_DAYS
    last = max((int(keys.max()) for keys in spans), default=0) + 2 * NEIGHBOUR_DAYS
    days = _Writer(db, DAYS, names, first, last, receipt)
    hourly = [old.name for old, r in zip(before, reports, strict=True) if old and len(r.timed)]
    intervals = _Writer(db, INTERVALS, hourly, first, last, receipt)

    stored, touched = Stored(), []
    for old, report in zip(before, reports, strict=True):
        if old and old.kind != report.station.kind:
            stored.notes.append(f"{old.name} is the name of a {old.kind}: its rows were skipped")
            continue
        station, new = _updated(old, report, stored.notes), report.days
        if len(report.timed):
            station, totals = _add_timed(station, report, intervals, receipt)
            new = one_per_key(np.concatenate([totals, new]))[0]
        if station.kind == "gauge":
            # The last row of a day can be written a little before the day ends.
            slack = (
                min(station.step_minutes or 0, READING_SLACK_MINUTES) if len(report.timed) else 0
            )
            new = _judged(new, station, receipt, timedelta(minutes=slack))
        changed = days.add(station.name, new)[1]
        if _is_refreshed(station, new, changed):
            station = replace(station, received_at=receipt.received_at)
        if len(changed) or station != old:
            touched.append(station)
        _summarise(stored, station, new, changed, receipt)
    intervals.write(db)
    days.write(db)
    save_stations(db, touched)
    return stored


def store_days(
    db: Connection,
    station: Station,
    first_day: date,
    mm: ArrayLike,
    receipt: Receipt,
    status: ArrayLike = Status.OK,
    span_days: ArrayLike = 1,
) -> Stored:
    """Store one station's consecutive days. NaN is missing."""
    rain = np.asarray(mm, float)
    keys = day_number(first_day) + np.arange(len(rain))
    days = DAYS.pack(keys, rain, np.where(np.isnan(rain), Status.MISSING, status), span_days)
    return store_reports(db, [Report(station, days)], receipt)


class _Writer:
    """Gathers one series' changed blocks and revisions, to write them in two statements."""

    def __init__(
        self,
        db: Connection,
        series: Series,
        names: list[str],
        first: int,
        last: int,
        receipt: Receipt,
    ) -> None:
        self.series, self.receipt = series, receipt
        self.stored = read_blocks(db, series, names, first, last)
        self.blocks: list[dict[str, Any]] = []
        self.revisions: list[dict[str, Any]] = []

    def add(self, name: str, new: Readings) -> tuple[Readings, Readings]:
        merged, changed = merge(self.stored.get(name, self.series.empty()), new)
        if len(changed):
            self.blocks.extend(changed_blocks(self.series, name, merged, changed))
            self.revisions.append(
                {
                    "series": self.series.name,
                    "station": name,
                    "received_at": self.receipt.received_at,
                    "origin": self.receipt.origin,
                    "first_day": int(changed["key"][0]) // self.series.keys_per_day,
                    "readings": changed.tobytes(),
                }
            )
        return merged, changed

    def write(self, db: Connection) -> None:
        if self.revisions:
            write_blocks(db, self.blocks)
            db.execute(rain_revisions.insert(), self.revisions)


def _updated(old: Station | None, report: Report, notes: list[str]) -> Station:
    station = report.station
    if old:
        station = overlaid(old, station)
        was, now = (np.array([s.latitude, s.longitude], float) for s in (old, station))
        if np.abs(now - was).max() > MOVED_DEGREES:
            notes.append(f"{old.name} moved from {was[0]:g}, {was[1]:g} to {now[0]:g}, {now[1]:g}")
    if report.kept_in_utc and station.timezone is None and station.day_ends_minutes is None:
        return replace(station, timezone="UTC")
    return station


def _add_timed(
    station: Station, report: Report, intervals: _Writer, receipt: Receipt
) -> tuple[Station, Readings]:
    """The totals of the days that these rows touch, counting the rows that came earlier."""
    timed = report.timed
    new = one_per_key(place_intervals(timed, station, receipt.region_zone))[0]
    if len(new) > 2 and (typical_step(new["key"] // 2) or 0) >= DAILY_GAP_MINUTES:
        return daily_readings(timed, station)
    merged = intervals.add(station.name, new)[0]
    if station.kind == "model":  # its file states the step
        totals = day_totals(merged, np.unique(new["day"]), station, receipt.region_zone)
        return station, _modelled(totals, station, report.forecast, receipt)
    near = np.abs(merged["day"] - np.clip(merged["day"], new["day"][0], new["day"][-1]))
    recent = merged[near <= NEIGHBOUR_DAYS]
    step = typical_step(recent["key"] // 2) or station.step_minutes
    if step and step >= DAILY_GAP_MINUTES:
        # A gauge known to report by the hour has had an outage, and is not now a daily one.
        step = station.step_minutes or DAY_MINUTES
    if step == DAY_MINUTES:
        times = recent["key"] // 2 % DAY_MINUTES
        if station.day_ends_minutes is None and len(times) > 1 and times.min() > 0:
            station = replace(station, day_ends_minutes=int(np.median(times)))
        return daily_readings(timed, station)
    station = replace(station, step_minutes=step)
    return station, day_totals(merged, np.unique(new["day"]), station, receipt.region_zone)


def _judged(days: Readings, gauge: Station, receipt: Receipt, slack: timedelta) -> Readings:
    """With the days that were unfinished, extreme or still to come marked as such."""
    zone = receipt.region_zone
    # The date at the gauge can be a day ahead of the region's, if its time zone was never given.
    to_come = days["key"] > day_number(gauge.day_at(receipt.received_at, zone)) + 1
    days = days[~to_come | (days["status"] != Status.MISSING)]
    status = days["status"]
    written = receipt.received_at - receipt.age
    latest = days["key"][status != Status.MISSING].max(initial=0)
    if receipt.age < _PROMPT or latest > day_number(gauge.day_at(written, zone)) + 1:
        written = receipt.received_at  # the file is fresh, or its date cannot be right
    written += slack
    unfinished = days["key"] >= day_number(gauge.day_at(written, zone))
    status[unfinished & status_in(status, _SETTLED)] = Status.PARTIAL
    status[(status == Status.OK) & (days["mm"] > receipt.extreme_mm)] = Status.EXTREME
    if to_come.any():
        status[days["key"] > day_number(gauge.day_at(receipt.received_at, zone)) + 1] = (
            Status.FUTURE
        )
    return days


def _modelled(days: Readings, point: Station, forecast: bool, receipt: Receipt) -> Readings:
    status, written = days["status"], receipt.received_at - receipt.age
    unfinished = days["key"] >= day_number(point.day_at(written, receipt.region_zone))
    status[status == Status.OK] = Status.MODEL
    status[unfinished & (status != Status.MISSING)] = (
        Status.FORECAST if forecast else Status.PARTIAL
    )
    return days


def _is_refreshed(station: Station, new: Readings, changed: Readings) -> bool:
    """A forecast is fresh even if it has not changed. A model's past days refresh nothing."""
    if station.kind == "model":
        return bool((new["status"] == Status.FORECAST).any())
    return bool(
        ((changed["status"] != Status.MISSING) & (changed["status"] != Status.FUTURE)).any()
    )


def _summarise(
    stored: Stored, station: Station, new: Readings, changed: Readings, receipt: Receipt
) -> None:
    stored.stations.append(station)
    stored.days += len(new)
    stored.changed_days += len(changed)
    measured = new["key"][(new["status"] != Status.MISSING) & (new["status"] != Status.FUTURE)]
    if len(measured):
        end = min(station.day_end(date_of(measured[-1]), receipt.region_zone), receipt.received_at)
        stored.newest = max(stored.newest or end, end)
    if station.kind != "gauge":
        return
    high = changed["mm"] > receipt.extreme_mm * changed["span"]
    withdrawn = changed["status"] == Status.FAILED_QC
    for rows, what in (
        (high & ~withdrawn, "extreme, kept and used: please check"),
        (withdrawn, "failed the agency's quality check, and not used"),
        (changed["status"] == Status.FUTURE, "dated in the future, and not used"),
    ):
        if rows.any():
            day = changed[rows][np.argmax(np.nan_to_num(changed["mm"][rows]))]
            more = f" and {rows.sum() - 1} more" if rows.sum() > 1 else ""
            stored.notes.append(
                f"{station.name}: {day['mm']:g} mm on {date_of(day['key'])}{more}: {what}"
            )
