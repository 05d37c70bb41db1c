"""The untrained detector: changes that a fresh scar makes, and that the rest of the scene did not.

There are three clues. Each is a change over its limit, so that 1 is convincing:
- greying: reddish, bare ground lost RSI and gained blue;
- stripping: vegetation lost NDVI and gained red;
- brightening: ground gained red, and is now brighter than is usual in the scene.
A limit is so many sigmas of the scene's own noise, and never less than a floor.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from models.imagery.background import MIN_EXPECTED, Background, ndvi, rsi
from models.imagery.outlines import LIKELY, STABLE, SURE, UNASSESSED, Marks
from models.imagery.pixels import BLUE, GREEN, NIR, RED, Pair, smoothed

SIGMAS = 3.0
MIN_BLUE_RISE, MIN_RED_RISE, MIN_BRIGHTENING = 0.015, 0.02, 0.04  # reflectance
MIN_NDVI_LOSS = 0.15
MIN_RSI_LOSS = 0.25  # as a share of the RSI before
MIN_BARE_RSI = 1.2
LIKELY_CLUE = 0.4  # enough to extend a landslide, but not to start one
SHADE = 0.7  # ground darker than this share of the scene's median may have been in shadow
VEIL = 0.9  # cloud raises blue by at least this share of its rise in red
EDGE = 3  # pixels within which a scar's edge falls off; haze and thin cloud take longer


class Limits(NamedTuple):
    blue_rise: float
    red_rise: float
    brightening: float
    rsi_loss: float
    ndvi_loss: float


@dataclass(frozen=True)
class Rule:
    name = "the untrained rule"
    halo = 2 * EDGE + 1

    def mark(self, pair: Pair, background: Background) -> Marks:
        pair = smoothed(pair)
        clue, rise = _clues(*pair, background, limits(background))
        marks: Marks = _marks(clue, rise, *pair, background)
        return marks


def limits(background: Background) -> Limits:
    blue_noise, red_noise = float(background.noise[BLUE]), float(background.noise[RED])
    return Limits(
        max(MIN_BLUE_RISE, SIGMAS * blue_noise),
        max(MIN_RED_RISE, SIGMAS * red_noise),
        max(MIN_BRIGHTENING, SIGMAS * red_noise),
        SIGMAS * background.rsi_noise,
        max(MIN_NDVI_LOSS, SIGMAS * background.ndvi_noise),
    )


@njit(cache=True, nogil=True, error_model="numpy")
def _clues(before: Any, after: Any, seen: Any, scene: Background, limit: Limits) -> Any:
    """Each pixel's strongest clue (0 where none can reach LIKELY_CLUE), and its rise in light."""
    bands, height, width = before.shape
    clue, rise = np.zeros((height, width), np.float32), np.zeros((height, width), np.float32)
    expected = np.empty((bands, width), np.float32)
    blue_hint, red_hint = LIKELY_CLUE * limit.blue_rise, LIKELY_CLUE * limit.red_rise
    shade = SHADE * scene.typical_before[:NIR].sum()
    usual_red = scene.typical_after[RED]
    bright_red = usual_red + 3 * scene.spread_after[RED]
    for row in range(height):
        for band in range(bands):
            for col in range(width):
                expected[band, col] = _expected(scene, band, before[band, row, col])
        for band in range(NIR):
            for col in range(width):
                rise[row, col] += after[band, row, col] - expected[band, col]
        for col in range(width):  # grey rock may be no brighter than red soil, except in blue
            rise[row, col] = max(rise[row, col], after[BLUE, row, col] - expected[BLUE, col])
        for col in range(width):
            blue, red = after[BLUE, row, col], after[RED, row, col]
            blue_rise, red_rise = blue - expected[BLUE, col], red - expected[RED, col]
            if (blue_rise < blue_hint and red_rise < red_hint) or not seen[row, col]:
                continue
            was_blue, was_green = before[BLUE, row, col], before[GREEN, row, col]
            was_red = before[RED, row, col]
            shaded = was_blue + was_green + was_red < shade and was_green < max(was_blue, was_red)

            # A shadow that lifts brightens too, so ask for more wherever another clue can serve.
            floor = bright_red if shaded or bands > NIR else usual_red
            best = min(red_rise, red - floor) / limit.brightening

            if bands > NIR:
                greenness = ndvi(expected[RED, col], expected[NIR, col])
                if was_blue + was_green + was_red < shade:  # where normalising overshoots
                    greenness = min(greenness, ndvi(was_red, before[NIR, row, col]))
                stripping = (greenness - ndvi(red, after[NIR, row, col])) / limit.ndvi_loss
                best = max(best, min(stripping, red_rise / limit.red_rise))
                # Thin cloud adds white to every band. Soil adds more red, or takes infrared away.
                if blue_rise > VEIL * red_rise and after[NIR, row, col] > expected[NIR, col]:
                    best = min(best, 0.5)  # it may extend a landslide, but not start one

            redness = rsi(expected[BLUE, col], expected[GREEN, col], expected[RED, col])
            if redness >= MIN_BARE_RSI and not shaded:
                loss = redness - rsi(blue, after[GREEN, row, col], red)
                greying = loss / max(limit.rsi_loss, MIN_RSI_LOSS * redness)
                best = max(best, min(greying, blue_rise / limit.blue_rise))
            clue[row, col] = best
    return clue, rise


@njit(cache=True, nogil=True)
def _marks(clue: Any, rise: Any, before: Any, after: Any, seen: Any, scene: Background) -> Marks:
    height, width = clue.shape
    marks = np.empty((height, width), np.uint8)
    for row in range(height):
        for col in range(width):
            marks[row, col] = STABLE if seen[row, col] else UNASSESSED
    for row in range(2 * EDGE, height - 2 * EDGE):
        for col in range(2 * EDGE, width - 2 * EDGE):
            # The second test undoes the smoothing's spill, which would inflate every area.
            if clue[row, col] < LIKELY_CLUE or rise[row, col] < 0.4 * _top(rise, seen, row, col, 1):
                continue
            sure = clue[row, col] >= 1 and _on_a_rim(rise, seen, row, col)
            sure = sure and _is_new(rise, before, after, scene, row, col)
            marks[row, col] = SURE if sure else LIKELY
    return marks


@njit(cache=True, nogil=True, inline="always")
def _top(rise: Any, seen: Any, row: int, col: int, reach: int) -> Any:
    top = rise[row, col]
    for down in range(row - reach, row + reach + 1):
        for across in range(col - reach, col + reach + 1):
            if seen[down, across]:
                top = max(top, rise[down, across])
    return top


@njit(cache=True, nogil=True, inline="always")
def _on_a_rim(rise: Any, seen: Any, row: int, col: int) -> Any:
    """Near the top of the change, yet close to unchanged ground, with nothing hidden between."""
    lowest = rise[row, col]
    for down in range(row - EDGE, row + EDGE + 1):
        for across in range(col - EDGE, col + EDGE + 1):
            if not seen[down, across]:
                return False
            lowest = min(lowest, rise[down, across])
    here = rise[row, col]
    return lowest < 0.3 * here and here >= 0.7 * _top(rise, seen, row, col, 2 * EDGE)


@njit(cache=True, nogil=True, inline="always")
def _is_new(rise: Any, before: Any, after: Any, scene: Background, row: int, col: int) -> Any:
    """Brighter than its neighbours were as well, so not an old edge moved by parallax."""
    for down in range(row - 1, row + 2):
        for across in range(col - 1, col + 2):
            total = blue = 0.0
            for band in range(NIR):
                change = after[band, row, col] - _expected(scene, band, before[band, down, across])
                total += change
                blue += change * (band == BLUE)
            if max(total, blue) < 0.5 * rise[row, col]:
                return False
    return True


@njit(cache=True, nogil=True, inline="always")
def _expected(scene: Background, band: int, before: Any) -> Any:
    value = scene.typical_after[band] + scene.gain[band] * (before - scene.typical_before[band])
    return max(value, np.float32(MIN_EXPECTED))
