"""A catalogue's landslides by place and day. A place is a zone, or the region if it cannot be."""

from dataclasses import dataclass

import numpy as np

from models.rain.handover import Flags
from models.rain.pieces import Ints
from services.files.catalogues import Catalogue
from services.region.region import Region
from warning.triggers.rain.basis import Days

# A catalogue with no entry for so long was not being kept.
LONGEST_QUIET = np.timedelta64(3 * 365, "D")


@dataclass(frozen=True)
class Landslides:
    counts: Ints  # [place, day]
    by_zone: bool
    recorded: Flags  # [day]: the catalogue was being kept
    notes: list[str]


def count_landslides(catalogue: Catalogue, region: Region, days: Days) -> Landslides:
    placed = ~np.isnan(catalogue.x)
    zone = np.full(len(placed), -1)
    zone[placed] = np.fmax(region.sample(["zone"], catalogue.x[placed], catalogue.y[placed]), -1)[
        :, 0
    ]
    by_zone, notes = bool((zone >= 0).mean() >= 0.5), list(catalogue.notes)
    if not by_zone:
        zone[:] = 0
    elif lost := int((zone < 0).sum()):
        notes.append(f"{lost:,} entries have no position in any zone and are left out.")

    day = (catalogue.days - days[0]).astype(np.int64)
    inside = (zone >= 0) & (day >= 0) & (day < len(days))
    counts = np.zeros((len(region.zone_names) if by_zone else 1, len(days)), np.int64)
    np.add.at(counts, (zone[inside], day[inside]), catalogue.counts[inside])
    return Landslides(counts, by_zone, _kept(np.unique(catalogue.days), days), notes)


def _kept(entries: Days, days: Days) -> Flags:
    """The years from the first entry to the last, but for long spells without any."""
    years = days.astype("datetime64[Y]")
    first, last = entries[[0, -1]].astype("datetime64[Y]")
    after = np.searchsorted(entries, days).clip(0, len(entries) - 1)
    before = (np.searchsorted(entries, days, "right") - 1).clip(0)
    spell = entries[after] - entries[before]
    near = np.isin(years, entries.astype("datetime64[Y]"))
    return np.asarray((years >= first) & (years <= last) & (near | (spell <= LONGEST_QUIET)))
