"""From each piece's rain to each zone's level, without touching a cell."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from models.rain.ground import Ground
from models.rain.handover import Flags, Kind, PieceRain
from models.rain.hazard import DECAY, Floats, RainModel, any_within, days_since, weighted_rain
from models.rain.ladders import score_zones
from models.rain.pieces import LSI_STEPS, Ints

Levels = NDArray[np.int8]  # 0 green to 3 red

# A level can fall after this many whole days, which hold 98 % of effective rainfall's weight.
# It must then be unsustained even if each unknown day before them had WORST_DAY_MM.
WHOLE_DAYS_TO_FALL = 3
WORST_DAY_MM = 500.0
_UNSEEN_MM = WORST_DAY_MM * np.r_[np.cumsum(DECAY[::-1])[::-1], 0]  # by whole days in a row
_UNSEEN_MM[:WHOLE_DAYS_TO_FALL] = 0


@dataclass(frozen=True)
class Rule:
    model: RainModel
    thresholds: Floats  # log-odds for yellow, orange and red
    exit_share: float  # a level is sustained by this share of the rain that would raise it
    silent_hold_days: int
    gaps_hold: bool = True  # missing rain can keep a level from falling


@dataclass(frozen=True)
class Climate:
    """By source and period. The last source is for ground that has none, so -1 finds it."""

    minimum_mm: Floats  # [source, period, level]
    scale_mm: Floats  # [source, period]
    period: Ints  # [day]


@dataclass(frozen=True)
class PieceHazard:
    """[piece, day]"""

    rain: PieceRain
    effective_mm: Floats
    rain_term: Floats
    whole_days: NDArray[np.int32]  # in a row, up to this one
    settled: Flags  # enough is known for a level to fall
    gap: Flags  # one of the recent days is missing, though a source was in service


@dataclass(frozen=True)
class ZoneDays:
    """[zone, day], with a last axis for the level where it says so.

    A score that passes its threshold may be a lower bound. With NaN thresholds, all are exact.
    """

    index: Floats  # the log-odds that the zone's minimum area reaches; NaN with no rain figure
    raising: Floats  # [level]: the same on ground with that level's minimum rain
    sustaining: Floats  # [level]: the same again, at its exit share, and with gaps at their worst
    lead: Ints  # the piece that weighs most; -1 for a zone with no cells
    complete: Flags
    awaited: Flags
    reported: Flags  # some of it has more than a forecast
    handed: Flags  # enough of it to matter lacks its own gauge
    degraded: Flags


def piece_hazard(rain: PieceRain, climate: Climate, model: RainModel) -> PieceHazard:
    # How a total over several days fell is unknown, and that still matters the day after.
    shared = any_within(rain.kind >= Kind.SHARED, 2)
    whole_days = days_since(~rain.whole)
    return PieceHazard(
        rain=rain,
        effective_mm=weighted_rain(rain.mm, DECAY),
        rain_term=model.rain_term(rain.mm, climate.scale_mm[rain.source, climate.period]),
        whole_days=whole_days,
        settled=(whole_days >= WHOLE_DAYS_TO_FALL) & ~shared,
        gap=any_within(rain.served & ~rain.whole, WHOLE_DAYS_TO_FALL),
    )


def judge_zones(
    ground: Ground,
    hazard: PieceHazard,
    climate: Climate,
    rule: Rule,
    factor: Floats,
    first_day: int = 0,
) -> ZoneDays:
    """`factor` [zone, day] is the share of the usual rain at which a shaken zone is warned.

    Days before `first_day` only lead up to the rest, and get no index.
    """
    rain, model = hazard.rain, rule.model
    ladder = model.intercept + model.lsi_weight * ground.ladder_lsi
    index, scores, lead = score_zones(
        (ground.zone_start, ground.needed_cells),
        (ground.ladder_start, ladder, ground.cells_above, model.lsi_weight / LSI_STEPS),
        (hazard.effective_mm, hazard.rain_term),
        (hazard.whole_days, _UNSEEN_MM, WHOLE_DAYS_TO_FALL, model.memory_days * rule.gaps_hold),
        (climate.minimum_mm, rain.source, climate.period),
        factor,
        (model.intercept, model.power, rule.exit_share),
        rule.thresholds,
        first_day,
    )

    def anywhere(flag: Flags) -> Flags:
        return _cells(ground.zone, ground.cells, flag, len(index)) > 0

    def widely(flag: Flags) -> Flags:
        return _cells(ground.zone, ground.cells, flag, len(index)) >= ground.needed_cells[:, None]

    complete = anywhere(hazard.settled) & ~widely(rain.served & ~hazard.settled)
    index[~anywhere(rain.kind != Kind.MISSING)] = np.nan
    return ZoneDays(
        index=index,
        raising=scores[0],
        sustaining=scores[1],
        lead=lead,
        complete=complete | (not rule.gaps_hold),
        awaited=widely(rain.awaited),
        reported=anywhere(rain.kind >= Kind.PARTIAL),
        handed=widely(rain.handed),
        degraded=widely(rain.handed | rain.distant | hazard.gap | ~rain.served),
    )


def levels_reached(scores: Floats, thresholds: Floats) -> Levels:
    levels = np.zeros(scores.shape[:-1], np.int8)
    for level, threshold in enumerate(thresholds):
        levels[scores[..., level] >= threshold] = level + 1
    return levels


def levels_sustained(zones: ZoneDays, rule: Rule) -> Levels:
    """A storm can take its gauge away. For some days, a stand-in cannot end what it saw."""
    own = levels_reached(zones.sustaining, rule.thresholds)
    silent_days = days_since(~zones.handed)
    back = np.where(silent_days <= rule.silent_hold_days, silent_days, 0)
    return np.maximum(own, np.take_along_axis(own, np.arange(own.shape[1]) - back, axis=1))


@njit(cache=True, nogil=True)
def _cells(zone: Ints, cells: Ints, flag: Flags, zones: int) -> Ints:
    total = np.zeros((zones, flag.shape[1]), np.int64)
    for piece in range(len(zone)):
        row, size = total[zone[piece]], cells[piece]
        for day in range(flag.shape[1]):
            row[day] += size * flag[piece, day]
    return total
