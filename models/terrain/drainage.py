"""Where water gathers: a priority flood (Wang and Liu 2006), and the wetness index."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from models.grid import Cells, Grid

MAX_ROUTING_CELLS = 4_000_000
MIN_GRADIENT = 0.001  # keeps the wetness of flat ground finite

_SETTLED, _SHORE, _INLAND = 0, 1, 2
_LAST_OF_EQUALS = 1 << 31


def routing_factor(grid: Grid) -> int:
    """Routing needs the whole grid in memory, so a large one is coarsened by this factor."""
    return math.ceil(math.sqrt(grid.width * grid.height / MAX_ROUTING_CELLS))


def upstream_cells(elevation_m: Cells) -> Cells:
    """How many cells drain through each cell, itself included.

    A cell drains to the lowest of its eight neighbours, and a pit spills over its lowest rim.
    Water leaves at the edges and into voids, and none comes in from beyond them.
    """
    padded = np.pad(elevation_m.astype(np.float32), 1, constant_values=np.nan)
    known = ~np.isnan(padded)
    rows = known[:-2] & known[1:-1] & known[2:]
    inland = np.pad(rows[:, :-2] & rows[:, 1:-1] & rows[:, 2:], 1)
    # A height and a cell's number in one integer, which sorts as the pair does.
    bits = padded.view(np.int32).ravel()
    keys = np.where(bits < 0, bits ^ 0x7FFFFFFF, bits).astype(np.int64) << 32
    keys += np.arange(padded.size)
    state = known.ravel().astype(np.int8) + inland.ravel()
    shore = np.sort(keys[state == _SHORE]) | _LAST_OF_EQUALS
    counts = _flood(keys, shore, state, padded.shape[1]).reshape(padded.shape)
    return np.where(known, counts, np.nan)[1:-1, 1:-1].astype(np.float32)


def wetness_index(area_per_width_m: Cells, slope_deg: Cells) -> Cells:
    """ln(a / tan(slope)), where a is the drainage area per metre of contour (Beven and Kirkby)."""
    gradient = np.maximum(np.tan(slope_deg * np.float32(np.pi / 180)), MIN_GRADIENT)
    wetness: Cells = np.log(area_per_width_m / gradient)
    return wetness


@njit(cache=True, nogil=True)
def _flood(
    keys: NDArray[np.int64], shore: NDArray[np.int64], state: NDArray[np.int8], width: int
) -> Cells:
    heap, size = np.empty(len(keys) + 1, np.int64), len(shore)
    heap[1 : size + 1] = shore  # sorted, so already a heap
    drains_to, order = np.zeros(len(keys), np.int32), np.empty(len(keys), np.int32)
    reached = 0
    while size:
        lowest = heap[1] & ~_LAST_OF_EQUALS
        size -= 1
        _replace_lowest(heap, size, heap[size + 1])
        cell = lowest & 0xFFFFFFFF
        order[reached], state[cell] = cell, _SETTLED
        reached += 1
        for step in (-width - 1, -width, -width + 1, -1, 1, width - 1, width, width + 1):
            neighbour = cell + step
            if state[neighbour] == _SETTLED:
                continue
            if state[neighbour] == _INLAND:
                size += 1
                _rise(heap, size, max(keys[neighbour], lowest + step))  # a pit fills to here
            drains_to[neighbour], state[neighbour] = cell, _SETTLED
    counts = np.ones(len(keys), np.float32)
    for cell in order[:reached][::-1]:
        counts[drains_to[cell]] += counts[cell]  # outlets drain to cell 0, in the padding
    return counts


@njit(cache=True, nogil=True)
def _replace_lowest(heap: NDArray[np.int64], size: int, key: int) -> None:
    # Sinking the hole to a leaf first needs no branch that the processor could mispredict.
    hole = 1
    while 2 * hole <= size:
        child = 2 * hole + (heap[2 * hole + 1] < heap[2 * hole])
        heap[hole] = heap[child]
        hole = child
    _rise(heap, hole, key)


@njit(cache=True, nogil=True)
def _rise(heap: NDArray[np.int64], hole: int, key: int) -> None:
    while hole > 1 and heap[hole >> 1] > key:
        heap[hole] = heap[hole >> 1]
        hole >>= 1
    heap[hole] = key
