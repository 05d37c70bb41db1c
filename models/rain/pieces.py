"""Cutting zones into pieces whose cells share their nearest rain sources.

All cells of a piece get the same rain, so a table of each piece's LSI stands in for them.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from models.rain.hazard import Floats

Ints = NDArray[np.int64]

LSI_STEPS = 1000
UNKNOWN_LSI = 0.5  # even odds: ground that the map leaves out is not safe ground
MAX_SOURCES = 2**15 - 1
_BLOCK = 64  # cells on a side that share one short list of sources


@dataclass(frozen=True)
class Sites:
    """Where the rain sources stand, in the grid's metres."""

    x: Floats
    y: Floats
    is_model: NDArray[np.bool_]
    reach_m: float
    farthest_m: float


def cut_tile(
    zone: NDArray[np.int32], x: Floats, y: Floats, sites: Sites
) -> tuple[Ints, NDArray[np.int32]]:
    """The keys of a tile's pieces, and each cell's index into them (-1 outside every zone)."""
    return _cut(zone, x, y, sites.x, sites.y, sites.is_model, sites.reach_m, sites.farthest_m)


def unpack(keys: Ints) -> tuple[Ints, Ints, Ints, Ints, Ints]:
    """Zone, how many of two gauges are in reach, those two and the nearest model (-1 for none)."""
    first, second, model = ((keys >> shift & MAX_SOURCES) - 1 for shift in (30, 15, 0))
    return keys >> 47, keys >> 45 & 3, first, second, model


def lsi_step(lsi: NDArray[np.float32]) -> NDArray[np.int16]:
    known = np.where(np.isnan(lsi), np.float32(UNKNOWN_LSI), lsi)
    return np.asarray(np.rint(np.clip(known, 0, 1) * LSI_STEPS), np.int16)


@njit(cache=True, nogil=True)
def _cut(
    zone: NDArray[np.int32],
    x: Floats,
    y: Floats,
    site_x: Floats,
    site_y: Floats,
    is_model: NDArray[np.bool_],
    reach_m: float,
    farthest_m: float,
) -> tuple[Ints, NDArray[np.int32]]:
    piece = np.empty(zone.shape, np.int32)
    keys = [-1]
    key, index = -1, 0
    for top in range(0, len(y), _BLOCK):
        for left in range(0, len(x), _BLOCK):
            bottom, right = min(top + _BLOCK, len(y)), min(left + _BLOCK, len(x))
            across = np.hypot(x[right - 1] - x[left], y[bottom - 1] - y[top])
            middle = (x[left] + x[right - 1]) / 2, (y[top] + y[bottom - 1]) / 2
            close = _short_list(middle, across, site_x, site_y, is_model)
            near_x, near_y, models = site_x[close], site_y[close], is_model[close]
            for row in range(top, bottom):
                # Ground with the same sources is convex, so a run's two ends can speak for it.
                start, sources = (
                    left,
                    _sources(x[left], y[row], close, near_x, near_y, models, reach_m, farthest_m),
                )
                while start < right:
                    end = right
                    while (
                        end > start + 1
                        and _sources(
                            x[end - 1], y[row], close, near_x, near_y, models, reach_m, farthest_m
                        )
                        != sources
                    ):
                        end = (start + end) // 2
                    for col in range(start, end):
                        own = zone[row, col] * 2**47 | sources if zone[row, col] >= 0 else -1
                        if own != key:
                            if own not in keys:
                                keys.append(own)
                            key, index = own, keys.index(own)
                        piece[row, col] = index - 1
                    start = end
                    if start < right:
                        sources = _sources(
                            x[start], y[row], close, near_x, near_y, models, reach_m, farthest_m
                        )
    return np.array(keys)[1:], piece


@njit(cache=True, nogil=True, inline="always")
def _sources(
    x: float,
    y: float,
    sites: Ints,
    site_x: Floats,
    site_y: Floats,
    is_model: NDArray[np.bool_],
    reach_m: float,
    farthest_m: float,
) -> int:
    """A point's key, without its zone."""
    first = second = model = 0
    to_first = to_second = to_model = farthest_m**2
    for at in range(len(sites)):
        squared = (site_x[at] - x) ** 2 + (site_y[at] - y) ** 2
        if is_model[at]:
            if squared < to_model:
                model, to_model = sites[at] + 1, squared
        elif squared < to_first:
            second, to_second = first, to_first
            first, to_first = sites[at] + 1, squared
        elif squared < to_second:
            second, to_second = sites[at] + 1, squared
    near = int(first > 0 and to_first <= reach_m**2) + int(second > 0 and to_second <= reach_m**2)
    return near << 45 | first << 30 | second << 15 | model


@njit(cache=True, nogil=True)
def _short_list(
    middle: tuple[float, float],
    across: float,
    site_x: Floats,
    site_y: Floats,
    is_model: NDArray[np.bool_],
) -> Ints:
    """The sources that can be one of two nearest gauges, or the nearest model, within a block."""
    distance = np.sqrt((site_x - middle[0]) ** 2 + (site_y - middle[1]) ** 2)
    first = second = model = np.inf
    for site, metres in enumerate(distance):
        if is_model[site]:
            model = min(model, metres)
        else:
            first, second = min(first, metres), min(second, max(first, metres))
    return np.flatnonzero(distance <= np.where(is_model, model, second) + across)
