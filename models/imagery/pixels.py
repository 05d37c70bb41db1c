"""From stored values to a pair of reflectance images, and the ground seen on both dates.

Images are (band, row, column), with the bands blue, green, red and, if there is one, near-infrared.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

Image = NDArray[np.float32]
Flags = NDArray[np.bool_]

BLUE, GREEN, RED, NIR = range(4)
NO_DATA, MASKED, WHITE, DARK, CLEAR = range(5)

CLOUD_MARGIN_M = 30.0  # masks miss the thin edge of a cloud and of its shadow
MAX_CLOUD_MARGIN = 16  # pixels
SPECK = 2  # a white patch is cloud only if it reaches this many pixels out from some middle


class Picture(NamedTuple):
    reflectance: Image
    state: NDArray[np.uint8]  # NO_DATA, MASKED, WHITE, DARK or CLEAR


class Pair(NamedTuple):
    before: Image
    after: Image
    seen: Flags  # clear on both dates; elsewhere the images mean nothing


def cloud_margin(pixel_m: float) -> int:
    return min(math.ceil(CLOUD_MARGIN_M / pixel_m - 0.05), MAX_CLOUD_MARGIN)


def picture(
    stored: NDArray[Any], clear: Flags, scale: float, offset: float, nodata: float
) -> Picture:
    """`clear` is the scene's mask. Thick cloud, snow and deep shadow are dropped in any case."""
    if stored.dtype != np.uint16:
        stored = stored.astype(np.float32, copy=False)
    reflectance = np.empty(stored.shape, np.float32)
    state = np.empty(clear.shape, np.uint8)
    scale, offset, nodata = np.array([scale, offset, nodata], np.float32)
    _classify(stored, clear, scale, offset, nodata, reflectance, state)
    return Picture(reflectance, state)


@njit(cache=True, nogil=True)
def _classify(
    stored: Any, clear: Any, scale: Any, offset: Any, nodata: Any, out: Any, state: Any
) -> None:
    bands, height, width = stored.shape
    empty = np.empty(width, np.bool_)
    for row in range(height):
        empty[:] = False
        for band in range(bands):
            for col in range(width):
                value = np.float32(stored[band, row, col])
                # NaN fails the last test.
                missing = (value == 0) | (value == nodata) | (not abs(value) < np.float32(1e30))
                empty[col] |= missing
                scaled = max(value * scale + offset, np.float32(1e-3))
                out[band, row, col] = np.float32(1e-3) if missing else scaled
        for col in range(width):
            blue, green, red = out[BLUE, row, col], out[GREEN, row, col], out[RED, row, col]
            # Rock and soil are redder or darker than this.
            white = (blue > np.float32(0.45)) | (
                (blue > np.float32(0.3)) & (blue > np.float32(0.95) * red)
            )
            # Forest is as dark as shadow to the eye, but not in near-infrared.
            last = out[bands - 1, row, col] if bands > NIR else np.float32(0)
            dark = blue + green + red + last < np.float32(0.09 if bands > NIR else 0.04)
            kind = WHITE if white else DARK if dark else CLEAR
            kind = kind if clear[row, col] else MASKED
            state[row, col] = NO_DATA if empty[col] else kind


@njit(cache=True, nogil=True)
def widened(flags: Flags, reach: int) -> Flags:
    """Grown by `reach` pixels in every direction, into a square."""
    height, width = flags.shape
    across = np.zeros((height, width + 2 * reach), np.bool_)
    out = np.zeros((height, width), np.bool_)
    for row in range(height):
        if not flags[row].any():
            continue
        source = flags[row]
        for step in range(2 * reach + 1):
            target = across[row, step : step + width]
            for col in range(width):
                target[col] |= source[col]
        source = across[row, reach : reach + width]
        for near in range(max(row - reach, 0), min(row + reach + 1, height)):
            target = out[near]
            for col in range(width):
                target[col] |= source[col]
    return out


def shifted(source: Picture, down: float, right: float) -> Picture:
    """The picture at a fraction of a pixel further on; one row and one column smaller."""
    state = source.state
    rows = np.minimum(state[:-1], state[1:]) if down else state[:-1]
    state = np.minimum(rows[:, :-1], rows[:, 1:]) if right else rows[:, :-1]
    return Picture(_between(source.reflectance, np.float32(down), np.float32(right)), state)


@njit(cache=True, nogil=True)
def _between(image: Image, down: Any, right: Any) -> Image:
    bands, height, width = image.shape
    out = np.empty((bands, height - 1, width - 1), np.float32)
    for band in range(bands):
        for row in range(height - 1):
            top, low, target = image[band, row], image[band, row + 1], out[band, row]
            for col in range(width - 1):
                upper = top[col] + right * (top[col + 1] - top[col])
                lower = low[col] + right * (low[col + 1] - low[col])
                target[col] = upper + down * (lower - upper)
    return out


def paired(before: Picture, after: Picture, margin: int) -> Pair:
    """`seen` is right except within `margin` + 2 x SPECK pixels of the edge."""
    cloud = (before.state == MASKED) | (after.state == MASKED)
    white = (before.state == WHITE) | (after.state == WHITE)
    if white.any():  # a white roof or boulder must not hide the ground around it
        cloud |= widened(~widened(~white, SPECK), SPECK)
    seen = (before.state == CLEAR) & (after.state == CLEAR) & ~widened(cloud, margin)
    return Pair(before.reflectance, after.reflectance, seen)


def smoothed(pair: Pair) -> Pair:
    """Means over the seen pixels among 3 x 3, weighted to the middle. The outer ring is unseen."""
    seen = np.zeros_like(pair.seen)
    seen[1:-1, 1:-1] = pair.seen[1:-1, 1:-1]
    return Pair(_smooth(pair.before, pair.seen), _smooth(pair.after, pair.seen), seen)


@njit(cache=True, nogil=True, error_model="numpy")
def _smooth(image: Image, seen: Flags) -> Image:
    bands, height, width = image.shape
    out = np.empty(image.shape, np.float32)
    out[:, 0] = out[:, -1] = out[:, :, 0] = out[:, :, -1] = 1
    two, tiny = np.float32(2), np.float32(1e-9)  # tiny keeps unseen ground at 1, and not at NaN
    up, mid, low = np.empty((3, width), np.float32)
    column, inverse = np.empty((2, width), np.float32)
    for row in range(1, height - 1):
        for col in range(width):
            up[col], low[col] = seen[row - 1, col], seen[row + 1, col]
            mid[col] = two * np.float32(seen[row, col])
            column[col] = up[col] + mid[col] + low[col]
        for col in range(width - 2):
            weight = column[col] + two * column[col + 1] + column[col + 2]
            inverse[col] = np.float32(1) / (weight + tiny)
        for band in range(bands):
            above, here, below = image[band, row - 1], image[band, row], image[band, row + 1]
            for col in range(width):
                column[col] = above[col] * up[col] + here[col] * mid[col] + below[col] * low[col]
            target = out[band, row]
            for col in range(width - 2):
                total = column[col] + two * column[col + 1] + column[col + 2]
                target[col + 1] = (total + tiny) * inverse[col]
    return out
