"""Telling heights from the fill values that DEMs carry without saying so."""

import numpy as np

from models.grid import Cells

LOWEST_LAND_M = -500.0
HIGHEST_LAND_M = 8900.0

_HIGH_FILLS = (9999, 32767, 65535, 99999)
_LOW_FILLS = (0, -1, -99)  # these can also be real heights
_CLIFF_M = 25.0  # round one of those
_WALL_M, _PLATEAU_CELLS = 200.0, 9  # round any other value, which so many cells must share


def fill_values(elevation_m: Cells) -> np.ndarray:
    """Which cells hold a fill value. The lowest or highest counts if it is ringed by cliffs."""
    fills = (elevation_m < LOWEST_LAND_M) | (elevation_m > 1e6)
    if np.fmax.reduce(elevation_m, axis=None) > HIGHEST_LAND_M:
        fills |= np.isin(elevation_m, _HIGH_FILLS)
    heights = np.where(fills, np.nan, elevation_m) if fills.any() else elevation_m
    for extreme in (np.fmin.reduce(heights, axis=None), np.fmax.reduce(heights, axis=None)):
        level, usual = heights == extreme, extreme in _LOW_FILLS
        if not usual and np.count_nonzero(level) < _PLATEAU_CELLS:
            continue
        if _step_round_m(level, heights - extreme) > (_CLIFF_M if usual else _WALL_M):
            fills |= level
    return fills


def _step_round_m(level: np.ndarray, above_m: Cells) -> float:
    beside = np.pad(level, 1)
    beside = beside[:-2, 1:-1] | beside[2:, 1:-1] | beside[1:-1, :-2] | beside[1:-1, 2:]
    steps = np.abs(above_m[beside])
    return float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0
