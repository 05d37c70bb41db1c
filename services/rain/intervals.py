"""Adding rows that are shorter than a day into each gauge's days."""

from dataclasses import replace
from datetime import datetime, timedelta, tzinfo

import numpy as np
from numpy.typing import NDArray

from services.rain.blocks import DAYS, INTERVALS, Readings
from services.rain.record import NO_FIGURE, date_of, status_in
from services.store.rain import DAY_MINUTES, Station, Status

# Rows this far apart are daily readings, taken a little earlier or later each day.
DAILY_GAP_MINUTES = 20 * 60
READING_SLACK_MINUTES = 120
NEIGHBOUR_DAYS = 3
_STEPS = np.array([1, 2, 3, 5, 6, 10, 12, 15, 20, 30, 60, 120, 180, 240, 360, 480, 720])
_EPOCH = datetime.fromisoformat("1970-01-01")


def place_intervals(timed: Readings, station: Station, region_zone: tzinfo) -> Readings:
    """Rows on the gauge's clock, each with its day, in the file's order.

    A row counts towards the date written on it. If the gauge has a stated day boundary, a row's
    time closes its interval, so that the row at the boundary is the last of its day.
    """
    zone = station.zone(region_zone)
    day = timed["day"].astype(np.int64)
    minute = day * DAY_MINUTES + timed["minute"]
    repeat = np.zeros(len(timed), np.int64)
    if (stated := ~np.isnan(timed["offset"])).any():
        utc = minute[stated] - timed["offset"][stated].astype(np.int64)
        local, repeat[stated] = _to_clock(utc, zone)
        day[stated] = np.where(local == minute[stated], day[stated], local // DAY_MINUTES)
        minute[stated] = local
    order = np.argsort(minute, kind="stable")
    for row in order[1:][np.diff(minute[order]) == 0]:
        clock = (_EPOCH + timedelta(minutes=int(minute[row]))).replace(tzinfo=zone)
        if not stated[row] and clock.utcoffset() != clock.replace(fold=1).utcoffset():
            repeat[row] = 1
    if station.day_ends_minutes is not None:
        day = (minute - 1 - station.day_ends_minutes) // DAY_MINUTES + 1
    return INTERVALS.pack(2 * minute + repeat, timed["mm"], timed["status"], day)


def typical_step(minutes: NDArray[np.int64], known: int | None = None) -> int | None:
    """The logger's step, from its rows' times and the step that it was `known` to have.

    Too long a step would pass a day with gaps as whole, so a longer one needs days of evidence.
    """
    gaps = np.diff(np.sort(minutes))
    gaps = np.sort(gaps[gaps > 0])
    if not len(gaps):
        return known
    gap = gaps[len(gaps) // 10]
    if gap >= DAILY_GAP_MINUTES:
        return known or DAY_MINUTES  # an hourly gauge has had an outage, and is not now daily
    step = int(_STEPS[np.abs(_STEPS - gap).argmin()])
    proven = (np.abs(gaps - step) <= step / 10).sum() * step >= 2 * DAY_MINUTES
    return step if proven or not known else min(step, known)


def daily_readings(timed: Readings, station: Station) -> tuple[Station, Readings]:
    """Rows a day apart. Their usual time ends the gauge's day; a much earlier one is partial."""
    usual = int(np.sort(timed["minute"])[len(timed) // 2])
    if station.day_ends_minutes is None and usual and len(timed) > 1:
        station = replace(station, day_ends_minutes=usual)
    due = min(station.day_ends_minutes or DAY_MINUTES, DAY_MINUTES) - READING_SLACK_MINUTES
    early = (timed["minute"] > 0) & (timed["minute"] < due)
    early &= status_in(timed["status"], (Status.OK, Status.TRACE))
    status = np.where(early, Status.PARTIAL, timed["status"])
    station = replace(station, step_minutes=station.step_minutes or DAY_MINUTES)
    return station, DAYS.pack(timed["day"], timed["mm"], status, timed["span"])


def day_totals(
    intervals: Readings,
    days: NDArray[np.int64],
    station: Station,
    region_zone: tzinfo,
) -> Readings:
    """The total of each of `days` (sorted), which is a lower bound unless every row is there."""
    rows = intervals[np.isin(intervals["day"], days)]
    rows = rows[~status_in(rows["status"], NO_FIGURE)]
    at = np.searchsorted(days, rows["day"])
    mm = np.bincount(at, rows["mm"], len(days)).round(3)
    whole = status_in(rows["status"], (Status.OK, Status.TRACE))
    step = station.step_minutes or 0
    covered = np.bincount(at[whole], minlength=len(days)) * step

    complete = covered >= DAY_MINUTES
    for index in np.flatnonzero(~complete & (covered >= DAY_MINUTES - 60)):
        start, end = (station.day_end(date_of(days[index] - n), region_zone) for n in (1, 0))
        complete[index] = covered[index] * 60 >= end.timestamp() - start.timestamp()
    status = np.where(complete, Status.OK, Status.INCOMPLETE)
    traces = np.bincount(at[rows["status"] == Status.TRACE], minlength=len(days))
    status[complete & (mm == 0) & (traces > 0)] = Status.TRACE
    empty = np.bincount(at, minlength=len(days)) == 0
    status[empty], mm[empty] = Status.MISSING, np.nan
    return DAYS.pack(days, mm, status, 1)


def _to_clock(utc: NDArray[np.int64], zone: tzinfo) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Minutes on a zone's clock, and 1 in its repeated hour."""

    def shift(minute: int) -> tuple[int, int]:
        local = datetime.fromtimestamp(minute * 60, zone)
        return (local.utcoffset() or timedelta()) // timedelta(minutes=1), local.fold

    days, of_row = np.unique(utc // DAY_MINUTES, return_inverse=True)
    starts, ends = (
        np.array([shift((day + after) * DAY_MINUTES) for day in days.tolist()]) for after in (0, 1)
    )
    shifts = starts[of_row]
    for row in np.flatnonzero((starts != ends).any(axis=1)[of_row]):
        shifts[row] = shift(int(utc[row]))
    return utc + shifts[:, 0], shifts[:, 1]
