"""Cutting an index into classes."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

_BINS = 200


def natural_breaks(index: NDArray[Any], classes: int = 5) -> list[float]:
    """The lower bounds that leave the least variance within classes (Fisher 1958; Jenks).

    For an index from 0 to 1, in steps of 0.005. Too few distinct values give fewer classes.
    """
    counts, edges = np.histogram(index[~np.isnan(index)], _BINS, (0, 1))
    lower, counts = edges[:-1][counts > 0], counts[counts > 0]
    count, total = (np.r_[0, np.cumsum(counts * lower**power)] for power in (0, 1))
    # Least variance within classes is the greatest sum of (class total)² / (class count).
    size = count - count[:, None]
    merit = np.where(size > 0, (total - total[:, None]) ** 2 / np.maximum(size, 1), -np.inf)
    best, starts = merit[0], []
    for _ in range(min(classes, len(lower)) - 1):
        options = best[:, None] + merit
        starts.append(options.argmax(axis=0))
        best = options.max(axis=0)
    bounds, end = [], len(lower)
    for start in reversed(starts):
        end = int(start[end])
        bounds.append(round(float(lower[end]), 3))
    return [0.0, *reversed(bounds)]


def class_shares(index: NDArray[Any], breaks: list[float]) -> NDArray[np.float64]:
    """Of the values that are not NaN."""
    known = index[~np.isnan(index)]
    counts = [((known >= low) & (known < high)).sum() for low, high in pairwise([*breaks, np.inf])]
    return np.asarray(np.divide(counts, max(len(known), 1)))
