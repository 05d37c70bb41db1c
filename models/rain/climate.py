"""Percentiles of effective rainfall in a gauge's record, as they stood on given days."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from models.rain.hazard import DECAY, Floats, any_within, weighted_rain

# Every record has gaps: one of five years may lack this share of its days.
GAP_ALLOWANCE = 0.05


def percentiles_before(
    daily_mm: Floats, cutoffs: NDArray[np.int64], percentiles: Floats, record_years: float
) -> Floats:
    """[gauge, cutoff, percentile] in mm, over the days before each cutoff's index.

    Only days with six whole totals count. NaN where fewer than `record_years` of them precede it.
    """
    effective = weighted_rain(daily_mm, DECAY)
    whole = ~any_within(np.isnan(daily_mm), len(DECAY))
    whole[:, : len(DECAY) - 1] = False
    least_days = max(2, record_years * 365.25 * (1 - GAP_ALLOWANCE))
    found = np.full((len(daily_mm), len(cutoffs), len(percentiles)), np.nan)
    for gauge in range(len(daily_mm)):
        days = np.flatnonzero(whole[gauge])
        counts = np.searchsorted(days, cutoffs)
        enough = counts >= least_days
        days = days[np.argsort(-effective[gauge, days])]
        found[gauge, enough] = _from_the_top(
            effective[gauge, days], days, cutoffs[enough], counts[enough], percentiles
        )
    return found


@njit(cache=True, nogil=True)
def _from_the_top(
    falling_mm: Floats,
    days: NDArray[np.int64],
    cutoffs: NDArray[np.int64],
    counts: NDArray[np.int64],
    percentiles: Floats,
) -> Floats:
    """One sort serves every cutoff, and a high percentile needs only its head."""
    found = np.empty((len(cutoffs), len(percentiles)))
    head = np.empty(len(days))
    for cut in range(len(cutoffs)):
        ranks = (1 - percentiles / 100) * (counts[cut] - 1)
        wanted, taken = min(int(ranks.max()) + 2, counts[cut]), 0
        for place in range(len(days)):
            if days[place] < cutoffs[cut]:
                head[taken] = falling_mm[place]
                taken += 1
                if taken == wanted:
                    break
        for which, rank in enumerate(ranks):
            above, below = head[int(rank)], head[min(int(rank) + 1, wanted - 1)]
            found[cut, which] = above + (below - above) * (rank - int(rank))
    return found
