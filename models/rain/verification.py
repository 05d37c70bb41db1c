"""Scoring warnings against dated landslides. Arrays are [place, day]."""

from dataclasses import dataclass

import numpy as np

from models.rain.handover import Flags
from models.rain.hazard import Floats, days_since
from models.rain.pieces import Ints


@dataclass(frozen=True)
class Outcome:
    hits: int  # days with landslides and a warning
    misses: int  # days with landslides and none
    false_alarms: int  # days with a warning and no landslide
    warned_share: float  # of all days

    @property
    def hit_rate(self) -> float | None:
        """hits / (hits + misses): from 0 to 1, and 1 is perfect."""
        return self.hits / (self.hits + self.misses) if self.hits + self.misses else None

    @property
    def false_alarm_ratio(self) -> float | None:
        """false alarms / warnings: 0 is perfect. The false alarm *rate* is over the quiet days."""
        warnings = self.hits + self.false_alarms
        return self.false_alarms / warnings if warnings else None


def outcome(warned: Flags, slid: Flags) -> Outcome:
    hits = int((warned & slid).sum())
    return Outcome(hits, int(slid.sum()) - hits, int(warned.sum()) - hits, float(warned.mean()))


def highest_days(index: Floats, days: int) -> Flags:
    """The days that an index would warn on, if allowed so many. NaN never warns."""
    known = np.nan_to_num(index, nan=-np.inf)
    if days >= known.size:
        return known > -np.inf
    return np.asarray(known > -np.partition(-known, days, axis=None)[days])


def lead_days(warned: Flags) -> Ints:
    """How many days a warning had already stood; 0 on the day that it was raised."""
    standing = np.minimum(days_since(~warned) - 1, np.arange(warned.shape[-1]))
    return np.asarray(np.maximum(standing, 0), np.int64)
