"""Each piece's daily rain, from the best source that has the day."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numba import njit
from numpy.typing import NDArray

from models.rain.ground import Ground
from models.rain.hazard import Floats
from models.rain.pieces import Ints

Flags = NDArray[np.bool_]


class Kind(IntEnum):
    """What a day's figure is. From OBSERVED on, it accounts for the whole of a past day."""

    MISSING = 0
    FORECAST_PART = 1  # of the day in which a forecast ends: a lower bound
    FORECAST = 2
    PARTIAL = 3
    OBSERVED = 4
    MODELLED = 5
    SHARED = 6  # an even share of a total over several days, on the day that it was read
    SHARED_UNREAD = 7  # the same, on an earlier day


FORECASTS = (Kind.FORECAST_PART, Kind.FORECAST)


@dataclass(frozen=True)
class SourceRain:
    """[source, day], but for `is_model`."""

    mm: Floats
    kind: NDArray[np.uint8]
    in_service: Flags  # it has reported lately enough to be missed
    awaited: Flags  # its whole total is not yet due
    is_model: Flags


@dataclass(frozen=True)
class PieceRain:
    """[piece, day]"""

    mm: Floats
    kind: NDArray[np.uint8]
    source: NDArray[np.int16]  # of the figure, else of the last figure; -1 if there was none
    served: Flags  # some source is in service
    whole: Flags  # a whole day's total is known
    awaited: Flags
    handed: Flags  # its own gauge's whole total is overdue
    distant: Flags  # its source is out of reach


def hand_over(ground: Ground, rain: SourceRain) -> PieceRain:
    """A gauge that is not yet due keeps its ground from other gauges, but a model may fill in.

    A part-day total is a lower bound on whatever fills in for it.
    """
    chains = (ground.chain_start, ground.chain_far, ground.chain)
    mm, kind, source, flags = _hand_over(
        *chains, rain.mm, rain.kind, rain.in_service, rain.awaited, rain.is_model
    )
    return PieceRain(mm, kind, source, *flags)


@njit(cache=True, nogil=True)
def _hand_over(
    chain_start: Ints,
    chain_far: Ints,
    chain: Ints,
    source_mm: Floats,
    source_kind: NDArray[np.uint8],
    in_service: Flags,
    source_awaited: Flags,
    is_model: Flags,
) -> tuple[Floats, NDArray[np.uint8], NDArray[np.int16], Flags]:
    pieces, days = len(chain_far), source_mm.shape[1]
    mm = np.full((pieces, days), np.nan)
    kind = np.zeros((pieces, days), np.uint8)
    source = np.empty((pieces, days), np.int16)
    flags = np.zeros((5, pieces, days), np.bool_)
    for piece in range(pieces):
        supplier = -1
        for day in range(days):
            own = -1
            whole = awaited = has_forecast = by_own = distant = False
            for link in range(chain_start[piece], chain_start[piece + 1]):
                site, far = chain[link], link >= chain_far[piece]
                if far and own >= 0:
                    break
                if not in_service[site, day] or (awaited and not is_model[site]):
                    continue
                if own < 0:
                    own, distant = site, far
                awaited |= source_awaited[site, day]
                found = source_kind[site, day]
                if found == Kind.MISSING or (found <= Kind.FORECAST and has_forecast):
                    continue
                has_forecast |= found == Kind.FORECAST
                if not mm[piece, day] >= source_mm[site, day]:
                    mm[piece, day], kind[piece, day], supplier = source_mm[site, day], found, site
                if found >= Kind.OBSERVED:
                    whole, by_own = not awaited, site == own
                    break
            source[piece, day] = supplier
            handed = own >= 0 and not (is_model[own] or by_own or source_awaited[own, day])
            for which, flag in enumerate((own >= 0, whole, awaited, handed, distant)):
                flags[which, piece, day] = flag
    return mm, kind, source, flags
