"""What a day's figure is worth, given when it arrived."""

from datetime import timedelta

import numpy as np

from services.rain.blocks import Readings
from services.rain.intervals import READING_SLACK_MINUTES
from services.rain.record import day_number, status_in
from services.rain.report import Receipt
from services.store.rain import Station, Status

_PROMPT = timedelta(minutes=READING_SLACK_MINUTES)
_SETTLED = (Status.OK, Status.TRACE, Status.INCOMPLETE)


def judge_gauge(days: Readings, gauge: Station, receipt: Receipt, slack: timedelta) -> Readings:
    """With the days that were unfinished, extreme or still to come marked as such."""
    zone = receipt.region_zone
    # The date at the gauge can be a day ahead of the region's, if its time zone was never given.
    last = day_number(gauge.day_at(receipt.received_at, zone)) + 1
    days = days.compress((days["key"] <= last) | (days["status"] != Status.MISSING))
    status = days["status"]
    written = receipt.received_at - receipt.age
    latest = days["key"][status != Status.MISSING].max(initial=0)
    if receipt.age < _PROMPT or latest > day_number(gauge.day_at(written, zone)) + 1:
        written = receipt.received_at  # the file is fresh, or its date cannot be right
    written += slack
    unfinished = np.flatnonzero(days["key"] >= day_number(gauge.day_at(written, zone)))
    status[unfinished[status_in(status[unfinished], _SETTLED)]] = Status.PARTIAL
    status[(status == Status.OK) & (days["mm"] > receipt.extreme_mm)] = Status.EXTREME
    status[days["key"] > last] = Status.FUTURE
    return days


def judge_model(days: Readings, point: Station, forecast: bool, receipt: Receipt) -> Readings:
    status, written = days["status"], receipt.received_at - receipt.age
    unfinished = days["key"] >= day_number(point.day_at(written, receipt.region_zone))
    status[status == Status.OK] = Status.MODEL
    status[unfinished & (status != Status.MISSING)] = (
        Status.FORECAST if forecast else Status.PARTIAL
    )
    return days
