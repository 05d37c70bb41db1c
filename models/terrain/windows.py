"""Statistics of the square round each cell. Each takes a margin of `radius` cells.

Cells that are NaN are left out of their neighbours' squares, and stay NaN themselves.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from models.grid import Cells


@njit(cache=True, nogil=True)
def window_max(values: Cells, radius: int) -> Cells:
    height, width = values.shape[0] - 2 * radius, values.shape[1] - 2 * radius
    found, columns = np.empty((height, width), np.float32), np.empty(values.shape[1], np.float32)
    for row in range(height):
        for col in range(len(columns)):
            columns[col] = -np.inf
        for offset in range(2 * radius + 1):
            _raise_to(columns, values[row + offset])
        for col in range(width):
            found[row, col] = values[row + radius, col + radius]
        for offset in range(2 * radius + 1):
            _raise_to(found[row], columns[offset:])
    return found


@njit(cache=True, nogil=True, error_model="numpy")
def window_mean(values: Cells, radius: int) -> Cells:
    span = 2 * radius
    height, width = values.shape[0] - span, values.shape[1] - span
    found = np.empty((height, width), np.float32)
    totals, counts = np.zeros(values.shape[1]), np.zeros(values.shape[1])
    for row in range(span):
        _add_row(totals, counts, values[row], 1.0)
    for row in range(height):
        _add_row(totals, counts, values[row + span], 1.0)
        total = count = 0.0
        for col in range(span):
            total, count = total + totals[col], count + counts[col]
        centres, means = values[row + radius, radius:], found[row]
        entering, counted = totals[span:], counts[span:]
        for col in range(width):
            known = not np.isnan(centres[col])
            means[col] = (total + entering[col]) / (count + counted[col]) if known else np.nan
            total += entering[col] - totals[col]
            count += counted[col] - counts[col]
        _add_row(totals, counts, values[row], -1.0)
    return found


@njit(cache=True, nogil=True)
def _raise_to(highest: Cells, values: Cells) -> None:
    for i in range(len(highest)):  # a NaN on either side loses the comparison
        highest[i] = values[i] if values[i] > highest[i] else highest[i]


@njit(cache=True, nogil=True)
def _add_row(
    totals: NDArray[np.float64], counts: NDArray[np.float64], values: Cells, sign: float
) -> None:
    for i in range(len(totals)):
        known = not np.isnan(values[i])
        totals[i] += sign * values[i] if known else 0.0
        counts[i] += sign if known else 0.0
