"""What the trained detector sees: each date's light, colour and texture, at several scales."""

from typing import Any

import numpy as np
from numba import njit

from models.imagery.background import Background
from models.imagery.pixels import GREEN, Image, Pair

REACHES = (0, 1, 3, 7)  # means over squares of 1, 3, 7 and 15 pixels
SHADING_REACHES = (1, 3)  # where the light's gradient is taken, which shows ridges and gullies
# Texture is the mean gap between the 3- and 7-pixel means. It tells a shaded valley among scars
# from one in unbroken forest. Finer detail would do as well, but varies with a scene's sharpness.
FINE, COARSE = 1, 3
TEXTURE_REACHES = (1, 15)
MIN_TEXTURE = 0.002
SHARPNESS_SIGMA = 0.15  # of the log of texture, from one scene to the next
HALO = COARSE + max(TEXTURE_REACHES)


def pair_features(pair: Pair, background: Background) -> Image:
    """(feature, row, column), less HALO on each side: the earlier date's, then the later one's."""
    bands, height, width = pair.after.shape
    count = bands * (len(REACHES) + len(TEXTURE_REACHES)) + 2 * len(SHADING_REACHES)
    out = np.empty((2, count, height - 2 * HALO, width - 2 * HALO), np.float32)
    seen_sums = _running_sums(pair.seen.astype(np.float32))
    inner = np.s_[COARSE:-COARSE, COARSE:-COARSE]
    inner_sums = seen_sums[inner].copy()
    fine, coarse = np.empty((2, *pair.seen[inner].shape), np.float32)
    dates = (pair.before, background.typical_before), (pair.after, background.typical_after)
    for features, (image, typical) in zip(out, dates, strict=True):
        channels = np.log(image / typical[:, None, None]) * pair.seen
        channels[np.arange(bands) != GREEN] -= channels[GREEN]
        textures = features[_plain_count(count) :]
        slots, texture_slots = iter(features), iter(textures)
        for band, channel in enumerate(channels):
            sums = _running_sums(channel)
            for reach in REACHES:
                _mean(sums, seen_sums, reach, 0, 0, next(slots))
            for reach in SHADING_REACHES if band == GREEN else ():
                for down, across in ((1, 0), (0, 1)):
                    ahead = _mean(sums, seen_sums, reach, down, across, next(slots))
                    ahead -= _mean(sums, seen_sums, reach, -down, -across, np.empty_like(ahead))
            _mean(sums, seen_sums, FINE, 0, 0, fine)
            fine -= _mean(sums, seen_sums, COARSE, 0, 0, coarse)
            sums = _running_sums(np.abs(fine) * pair.seen[inner])
            for reach in TEXTURE_REACHES:
                _mean(sums, inner_sums, reach, 0, 0, next(texture_slots))
        textures += MIN_TEXTURE
        np.log(textures, out=textures)
    return out.reshape(2 * count, *out.shape[2:])


def unchanged(samples: Image) -> Image:
    """Rows of features as they would be if both dates looked like one; each date in turn."""
    before, after = np.split(samples, 2, axis=1)
    one_date = np.concatenate([before[::2], after[1::2]])
    return np.concatenate([one_date, one_date], axis=1)


def with_another_past(samples: Image) -> Image:
    """Rows of features, each with the earlier date of some other row."""
    before, after = np.split(samples, 2, axis=1)
    return np.concatenate([np.random.default_rng(0).permutation(before), after], axis=1)


def with_another_sharpness(samples: Image) -> Image:
    """Rows of features, each date as a slightly sharper or softer scene would show it."""
    dates = samples.reshape(len(samples), 2, -1).copy()
    sharper = np.random.default_rng(0).normal(0, SHARPNESS_SIGMA, (len(samples), 2, 1))
    dates[..., _plain_count(dates.shape[2]) :] += sharper
    return dates.reshape(samples.shape)


def largest_change(samples: Image) -> Image:
    """For each row of features, in natural logs of light or of a ratio of bands."""
    before, after = np.split(samples, 2, axis=1)
    change: Image = np.abs(after - before)[:, : _plain_count(after.shape[1])].max(axis=1)
    return change


def _plain_count(count: int) -> int:
    """How many of a date's `count` features come before its textures."""
    bands = (count - 2 * len(SHADING_REACHES)) // (len(REACHES) + len(TEXTURE_REACHES))
    return count - bands * len(TEXTURE_REACHES)


@njit(cache=True, nogil=True)
def _running_sums(values: Image) -> Any:
    height, width = values.shape
    sums = np.zeros((height + 1, width + 1), np.float64)
    for row in range(height):
        along = 0.0
        for col in range(width):
            along += values[row, col]
            sums[row + 1, col + 1] = sums[row, col + 1] + along
    return sums


@njit(cache=True, nogil=True, error_model="numpy")
def _mean(sums: Any, seen_sums: Any, reach: int, down: int, across: int, out: Image) -> Image:
    """Of the seen pixels in a square, centred `down` and `across` from each pixel; 0 if none."""
    side = 2 * reach + 1
    margin = (len(sums) - 1 - len(out)) // 2
    left = margin + across - reach
    for row in range(out.shape[0]):
        top = margin + row + down - reach
        a, b = sums[top, left:], sums[top, left + side :]
        c, d = sums[top + side, left:], sums[top + side, left + side :]
        e, f = seen_sums[top, left:], seen_sums[top, left + side :]
        g, h = seen_sums[top + side, left:], seen_sums[top + side, left + side :]
        for col in range(out.shape[1]):
            total = np.float32(d[col] - b[col] - c[col] + a[col])
            out[row, col] = total / max(
                np.float32(h[col] - f[col] - g[col] + e[col]), np.float32(1)
            )
    return out
