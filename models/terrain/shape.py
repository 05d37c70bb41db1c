"""The shape of the ground, from elevations in metres on square cells, north up.

Each function takes a margin of cells around those that it answers for.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from models.grid import Cells

RELIEF_RADIUS_M = 250


class Shape(NamedTuple):
    slope: Cells  # degrees (Horn 1981)
    aspect: Cells  # the way downhill, in degrees clockwise from grid north; 0 where flat
    tri: Cells  # metres: the root of the summed squared steps to the neighbours (Riley 1999)
    # Zevenbergen and Thorne 1987, per 100 m. Positive is convex.
    curvature: Cells
    plan_curvature: Cells  # across the slope
    profile_curvature: Cells  # down the slope


def shape(elevation_m: Cells, cell_m: float) -> Shape:
    """Takes a margin of one cell. At an edge or a void, the ground is taken to run on straight."""
    height, width = elevation_m.shape
    found = Shape(*np.empty((6, height - 2, width - 2), np.float32))
    uphill_north = np.empty_like(found.slope)
    _differentiate(np.ascontiguousarray(elevation_m), np.float32(cell_m), *found, uphill_north)
    # NumPy's arc tangents are vectorised and Numba's are not.
    slope, aspect = found.slope, found.aspect
    flat = slope == 0
    np.arctan2(aspect, uphill_north, out=aspect)
    aspect *= np.float32(180 / np.pi)
    aspect += 180
    aspect[flat | (aspect >= 360)] = 0
    np.arctan(slope, out=slope)
    slope *= np.float32(180 / np.pi)
    return found


def relief_radius(cell_m: float) -> int:
    return min(32, max(1, round(RELIEF_RADIUS_M / cell_m)))


@njit(cache=True, nogil=True, error_model="numpy")
def relief_and_position(elevation_m: Cells, radius: int) -> tuple[Cells, Cells]:
    """In a square window: highest less lowest, and the cell's height above the mean (TPI)."""
    size = 2 * radius + 1
    height, width = elevation_m.shape[0] - 2 * radius, elevation_m.shape[1] - 2 * radius
    relief, position = np.empty((height, width), np.float32), np.empty((height, width), np.float32)
    wide = elevation_m.shape[1]
    high, low = np.empty(wide, np.float32), np.empty(wide, np.float32)
    top, bottom = np.empty(width, np.float32), np.empty(width, np.float32)
    total, count = np.zeros(wide), np.zeros(wide)
    for row in range(size - 1):
        _add_row(total, count, elevation_m[row], 1.0)
    for row in range(height):
        _add_row(total, count, elevation_m[row + size - 1], 1.0)
        high[:], low[:], top[:], bottom[:] = -np.inf, np.inf, -np.inf, np.inf
        for offset in range(size):
            _widen(high, low, elevation_m[row + offset], elevation_m[row + offset])
        for offset in range(size):
            _widen(top, bottom, high[offset:], low[offset:])
        window_total, window_count = total[: size - 1].sum(), count[: size - 1].sum()
        for col in range(width):
            window_total += total[col + size - 1]
            window_count += count[col + size - 1]
            centre = elevation_m[row + radius, col + radius]
            position[row, col] = centre - window_total / window_count
            relief[row, col] = np.nan if np.isnan(centre) else top[col] - bottom[col]
            window_total -= total[col]
            window_count -= count[col]
        _add_row(total, count, elevation_m[row], -1.0)
    return relief, position


@njit(cache=True, nogil=True)
def _add_row(total: np.ndarray, count: np.ndarray, values: Cells, sign: float) -> None:
    for i in range(len(total)):
        known = not np.isnan(values[i])
        total[i] += sign * values[i] if known else 0.0
        count[i] += sign if known else 0.0


@njit(cache=True, nogil=True)
def _widen(high: Cells, low: Cells, above: Cells, below: Cells) -> None:
    for i in range(len(high)):  # NaN loses both comparisons
        high[i] = above[i] if above[i] > high[i] else high[i]
    for i in range(len(low)):
        low[i] = below[i] if below[i] < low[i] else low[i]


@njit(cache=True, nogil=True)
def _either(rise: np.float32, fallback: np.float32) -> np.float32:
    return fallback if np.isnan(rise) else rise


@njit(cache=True, nogil=True, error_model="numpy")
def _differentiate(
    z: Cells,
    cell_m: np.float32,
    gradient: Cells,
    uphill_east: Cells,
    tri: Cells,
    curvature: Cells,
    plan: Cells,
    profile: Cells,
    uphill_north: Cells,
) -> None:
    two, quarter = np.float32(2), np.float32(0.25)
    per_step, per_100_m = np.float32(0.125) / cell_m, np.float32(-100) / (cell_m * cell_m)
    for row in range(gradient.shape[0]):
        above, level, below = z[row], z[row + 1], z[row + 2]
        for col in range(gradient.shape[1]):
            centre = level[col + 1]
            flat = centre - centre  # NaN in a void, which then reaches every result
            n, s = above[col + 1] - centre, below[col + 1] - centre
            w, e = level[col] - centre, level[col + 2] - centre
            n, w = _either(n, _either(-s, flat)), _either(w, _either(-e, flat))
            s, e = _either(s, -n), _either(e, -w)
            nw, ne = _either(above[col] - centre, n + w), _either(above[col + 2] - centre, n + e)
            sw, se = _either(below[col] - centre, s + w), _either(below[col + 2] - centre, s + e)

            east = (ne + two * e + se - nw - two * w - sw) * per_step
            north = (nw + two * n + ne - sw - two * s - se) * per_step
            uphill_east[row, col], uphill_north[row, col] = east, north
            gradient[row, col] = np.sqrt(east * east + north * north)
            tri[row, col] = np.sqrt(
                n * n + s * s + e * e + w * w + nw * nw + ne * ne + sw * sw + se * se
            )

            xx, yy, xy = e + w, n + s, (ne + sw - nw - se) * quarter
            p, q = e - w, n - s
            down = _either((xx * p * p + two * xy * p * q + yy * q * q) / (p * p + q * q), flat)
            curvature[row, col] = (xx + yy) * per_100_m
            profile[row, col] = down * per_100_m
            plan[row, col] = (xx + yy - down) * per_100_m
