"""The hazard that a zone's minimum area reaches, found on its pieces' ladders of LSI."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from models.rain.hazard import Floats
from models.rain.pieces import LSI_STEPS, Ints

_LEAST_RUNG = 1e-9  # halving could not get below a smaller one in floating point
_UNBOUNDED = 1e3  # a rain term that passes any threshold


@njit(cache=True, nogil=True)
def score_zones(
    zones: tuple[Ints, Ints],
    ladders: tuple[Ints, Floats, Ints, float],
    rain: tuple[Floats, Floats],
    gaps: tuple[NDArray[np.int32], Floats, int, int],
    climate: tuple[Floats, NDArray[np.int16], Ints],
    factor: Floats,
    constants: tuple[float, float, float],
    thresholds: Floats,
    first_day: int,
) -> tuple[Floats, Floats, Ints]:
    """The index, the raising and sustaining scores, and the lead piece: see `ZoneDays`.

    While the model remembers an unknown day, a level's minimum rain alone sustains it.
    """
    whole_days, unseen_mm, days_to_fall, memory_days = gaps
    (zone_start, needed), (effective_mm, rain_term) = zones, rain
    ladder_start, ladder, cells_above, _ = ladders
    (minimum_mm, source, period), (intercept, power, exit_share) = climate, constants
    index = np.full(factor.shape, np.nan)
    scores = np.full((2, factor.shape[0], factor.shape[1], len(thresholds)), -np.inf)
    lead = np.full(factor.shape, -1, np.int64)
    term, heads = np.empty(len(rain_term)), np.empty(len(rain_term))
    work = np.empty((2, len(rain_term)), np.int64)
    # What a piece reaches by itself, which is the least that its zone does.
    alone = np.full(len(rain_term), -np.inf)
    for zone in range(len(needed)):
        first, last = zone_start[zone], zone_start[zone + 1]
        for piece in range(first, last):
            if (
                cells_above[ladder_start[piece + 1]] - cells_above[ladder_start[piece]]
                >= needed[zone]
            ):
                alone[piece] = ladder[ladder_start[piece + 1] - 1]
        tables = (first, last, needed[zone], *ladders, alone, heads, work)
        for day in range(first_day, factor.shape[1] if last > first else 0):
            gain = 1.0 if factor[zone, day] == 1 else factor[zone, day] ** -power
            for piece in range(first, last):
                term[piece] = rain_term[piece, day] * gain
            index[zone, day], lead[zone, day] = _reach(term, np.nan, *tables)
            if index[zone, day] == -np.inf:  # too flat to be warned: score the rain alone
                lead[zone, day] = first + np.argmax(term[first:last])
                index[zone, day] = intercept + term[lead[zone, day]]
                continue
            for leaving in range(2):
                share = factor[zone, day] * (exit_share if leaving else 1.0)
                gain = 1.0 if share == 1 else share**-power
                for level, threshold in enumerate(thresholds):
                    wet = False
                    for piece in range(first, last):
                        minimum = minimum_mm[source[piece, day], period[day], level] * share
                        mm, own = effective_mm[piece, day], rain_term[piece, day] * gain
                        if leaving and days_to_fall <= whole_days[piece, day] < memory_days:
                            mm += unseen_mm[min(whole_days[piece, day], len(unseen_mm) - 1)]
                            own = _UNBOUNDED
                        is_wet = mm >= minimum
                        term[piece] = own if is_wet else -np.inf
                        wet |= is_wet
                    if not wet:
                        break
                    scores[leaving, zone, day, level], leader = _reach(term, threshold, *tables)
                    if not leaving and scores[0, zone, day, level] >= threshold:
                        lead[zone, day] = leader
    return index, scores, lead


@njit(cache=True, nogil=True)
def _reach(
    term: Floats,
    enough: float,
    first: int,
    last: int,
    needed: int,
    ladder_start: Ints,
    ladder: Floats,
    cells_above: Ints,
    rung_size: float,
    alone: Floats,
    heads: Floats,
    work: Ints,
) -> tuple[float, int]:
    """Walk down the ladders together until `needed` cells are covered.

    Returns the log-odds there, or minus infinity, and the wettest piece that had a part.
    It stops early with a lower bound if that is `enough`, which NaN never is.
    """
    floor, leader, rivals = -np.inf, -1, 0
    for piece in range(first, last):
        if term[piece] + alone[piece] > floor:
            floor, leader = term[piece] + alone[piece], piece
    if floor >= enough:
        return floor, leader
    for piece in range(first, last):
        top = ladder_start[piece]
        if top < ladder_start[piece + 1] and -np.inf < term[piece] + ladder[top] >= floor:
            work[0, rivals], work[1, rivals], heads[rivals] = piece, top, term[piece] + ladder[top]
            rivals += 1
    if rivals == 1:
        return floor, work[0, 0]
    if not rivals:
        return -np.inf, -1

    # Rungs are evenly spaced, so halving finds how far every ladder can be skipped.
    high = heads[:rivals].max()
    low = max(floor, high - rung_size * LSI_STEPS)
    while high - low > rung_size > _LEAST_RUNG:
        middle, covered = (low + high) / 2, 0
        for rival in range(rivals):
            top, end = work[1, rival], ladder_start[work[0, rival] + 1]
            if heads[rival] >= middle:
                below = min(end, top + 1 + int((heads[rival] - middle) / rung_size))
                covered += cells_above[below] - cells_above[top]
        low, high = (middle, high) if covered >= needed else (low, middle)
    covered, leader = 0, -1
    for rival in range(rivals):
        piece, top = work[0, rival], work[1, rival]
        if heads[rival] > high:
            rung = min(ladder_start[piece + 1] - 1, top + int((heads[rival] - high) / rung_size))
            covered += cells_above[rung] - cells_above[top]
            work[1, rival], heads[rival] = rung, term[piece] + ladder[rung]
            leader = piece if leader < 0 or term[piece] > term[leader] else leader

    while rivals:
        best, taken = heads[0], 0
        for rival in range(1, rivals):
            if heads[rival] > best:
                best, taken = heads[rival], rival
        piece, rung = work[0, taken], work[1, taken]
        leader = piece if leader < 0 or term[piece] > term[leader] else leader
        covered += cells_above[rung + 1] - cells_above[rung]
        if covered >= needed:
            return best, leader
        if rung + 1 < ladder_start[piece + 1]:
            work[1, taken], heads[taken] = rung + 1, term[piece] + ladder[rung + 1]
        else:
            rivals -= 1
            work[0, taken], work[1, taken] = work[0, rivals], work[1, rivals]
            heads[taken] = heads[rivals]
    return -np.inf, leader
