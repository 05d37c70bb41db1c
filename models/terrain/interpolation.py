"""Values between cell centres. A position of 0 is the centre of the first row or column."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from models.grid import Cells, Coordinates

NEAREST, LINEAR, CUBIC = 0, 1, 3


def stretch(values: NDArray[Any], rows: Coordinates, cols: Coordinates) -> NDArray[Any]:
    """Bilinear values at every pair of the given row and column positions."""
    for axis, positions in ((1, cols), (0, rows)):
        last = values.shape[axis] - 1
        before = positions.clip(0, last).astype(np.intp)
        share = (positions.clip(0, last) - before).astype(values.dtype)
        steps = np.diff(values, axis=axis, append=values.take([last], axis)).take(before, axis)
        steps *= np.expand_dims(share, 1 - axis)
        steps += values.take(before, axis)
        values = steps
    return values


@njit(cache=True, nogil=True)
def interpolate(values: Cells, rows: Coordinates, cols: Coordinates, order: int) -> Cells:
    """NaN where the nearest cell is NaN or outside. Beside such cells, the order drops."""
    height, width = values.shape
    found = np.full(rows.shape, np.nan, np.float32)
    for i in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            row, col = rows[i, j], cols[i, j]
            if not (-0.5 <= row < height - 0.5 and -0.5 <= col < width - 0.5):
                continue
            value: float = np.float64(values[int(row + 0.5), int(col + 0.5)])
            if order != NEAREST and not np.isnan(value):
                inside = 1 <= row < height - 2 and 1 <= col < width - 2
                value = _cubic(values, row, col) if order == CUBIC and inside else np.nan
                if np.isnan(value):
                    value = _linear(values, row, col)
            found[i, j] = value
    return found


@njit(cache=True, nogil=True)
def _linear(values: Cells, row: float, col: float) -> float:
    total = weights = 0.0
    for r in range(max(0, int(row)), min(values.shape[0], int(row + 1) + 1)):
        for c in range(max(0, int(col)), min(values.shape[1], int(col + 1) + 1)):
            if not np.isnan(values[r, c]):
                weight = (1 - abs(row - r)) * (1 - abs(col - c))
                total += weight * values[r, c]
                weights += weight
    return total / weights


@njit(cache=True, nogil=True)
def _cubic(values: Cells, row: float, col: float) -> float:
    top, left = int(row), int(col)
    down, across = _keys_weights(row - top), _keys_weights(col - left)
    total = 0.0
    for r in range(4):
        line = 0.0
        for c in range(4):
            line += across[c] * values[top - 1 + r, left - 1 + c]
        total += down[r] * line
    return total


@njit(cache=True, nogil=True)
def _keys_weights(t: float) -> tuple[float, float, float, float]:
    """Cubic convolution (Keys 1981), which keeps the slopes that a bilinear mean would soften."""
    return (
        ((-0.5 * t + 1) * t - 0.5) * t,
        (1.5 * t - 2.5) * t * t + 1,
        ((-1.5 * t + 2) * t + 0.5) * t,
        (0.5 * t - 0.5) * t * t,
    )
