"""Telling heights from the fill values that DEMs carry without saying so."""

import numpy as np

from models.grid import Cells

LOWEST_LAND_M = -500.0
HIGHEST_LAND_M = 8900.0
CLIFF_M = 25.0

_HIGH_FILLS = (9999, 32767, 65535, 99999)


def fill_values(elevation_m: Cells) -> np.ndarray:
    """Which cells hold a fill value. A low one counts if the ground round it is a cliff."""
    fills = (elevation_m < LOWEST_LAND_M) | (elevation_m > 1e6)
    if np.fmax.reduce(elevation_m, axis=None) > HIGHEST_LAND_M:
        fills |= np.isin(elevation_m, _HIGH_FILLS)
    heights = np.where(fills, np.nan, elevation_m) if fills.any() else elevation_m
    lowest = np.fmin.reduce(heights, axis=None)
    if lowest <= 0 or lowest == 255:  # these can also be real heights
        floor = heights == lowest
        beside = np.pad(floor, 1)
        beside = beside[:-2, 1:-1] | beside[2:, 1:-1] | beside[1:-1, :-2] | beside[1:-1, 2:]
        rim = heights[beside & (heights > lowest)]
        if len(rim) and np.median(rim) - lowest > CLIFF_M:
            fills |= floor
    return fills
