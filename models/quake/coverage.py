"""The share of ground that slides: Nowicki Jessee et al. (2018), as USGS runs it.

It was fitted on 250 m cells. Slopes from a finer grid are steeper, and would double the total.
"""

import numpy as np

from models.quake.geodesy import Floats
from models.quake.shaking import LN_MIN_PGA, Shaking

CELL_M = 250.0
MIN_SHARE = 0.002  # USGS counts no cell below it

_FLAT_DEG = 2.0
_LN_MAX_PGV = float(np.log(211))
_STEP = 0.4
_SIGMAS = np.arange(-2.0, 4.01, _STEP)  # the weak tail adds next to nothing
# A range is the 5th to 95th percentile of what the whole earthquake shares, which is about a
# quarter of the variance. The rest varies from place to place, and averages out.
_SHARED = 0.5
_RANGE_SIGMAS = 1.645 * _SHARED


def _weights(mean: float, deviation: float) -> Floats:
    density: Floats = np.exp(-0.5 * ((_SIGMAS - mean) / deviation) ** 2)
    return density * float(_STEP / (deviation * np.sqrt(2 * np.pi)))


_LOCAL = float(np.sqrt(1 - _SHARED**2))
_WEIGHTS = np.array(
    [_weights(-_RANGE_SIGMAS, _LOCAL), _weights(0, 1), _weights(_RANGE_SIGMAS, _LOCAL)], np.float32
)


def ground_term(wetness: Floats, lithology_term: Floats, landcover_term: Floats) -> Floats:
    """The part of the logit that depends on neither slope nor shaking."""
    return 0.03 * np.clip(wetness, 0, 19) + lithology_term + landcover_term


def share_of_area(ln_pgv: Floats, slope_deg: Floats, ground: Floats) -> Floats:
    """From 0 to about 0.26, with PGV in cm/s. NaN stays NaN."""
    logit = (1.65 + 0.01 * slope_deg) * np.minimum(ln_pgv, _LN_MAX_PGV)
    logit += 0.06 * slope_deg + ground - 6.30
    p = 1 / (1 + np.exp(-logit))
    share: Floats = np.exp(-7.592 + p * (5.237 + p * (-3.042 + p * 4.035)))
    return share * ~(slope_deg <= _FLAT_DEG)


def counted_share(ln_pga: Floats, ln_pgv: Floats, slope_deg: Floats, ground: Floats) -> Floats:
    """The share in the cells that USGS adds up, and 0 in the others."""
    share = share_of_area(ln_pgv, slope_deg, ground)
    return share * ((share >= MIN_SHARE) & (ln_pga >= LN_MIN_PGA))


def expected_share(shaking: Shaking, slope_deg: Floats, ground: Floats) -> Floats:
    """Low, expected and high share, stacked, for shaking that is only predicted.

    Damage is convex in shaking, so the share at the median would be several times too low.
    """
    shares = np.zeros((3, *slope_deg.shape), np.float32)
    for sigmas, weights in zip(_SIGMAS.tolist(), _WEIGHTS.T, strict=True):
        shift = shaking.sigma * sigmas
        share = counted_share(shaking.ln_pga + shift, shaking.ln_pgv + shift, slope_deg, ground)
        shares += np.multiply.outer(weights, share)
    return shares * shaking.may_slide


def mapped_share(shaking: Shaking, slope_deg: Floats, ground: Floats) -> Floats:
    """Low, central and high share, stacked, for a ShakeMap. The central one is USGS's."""
    shifts = (shaking.sigma * sigmas for sigmas in (-_RANGE_SIGMAS, 0, _RANGE_SIGMAS))
    return np.stack(
        [counted_share(shaking.ln_pga + s, shaking.ln_pgv + s, slope_deg, ground) for s in shifts]
    )


def spread_weight(fine_slope_deg: Floats) -> Floats:
    """How sliding area is divided among the DEM's own cells: by slope, as in the model."""
    weight: Floats = np.minimum(fine_slope_deg, 55)
    weight *= 0.07
    np.exp(weight, out=weight)
    weight *= fine_slope_deg > _FLAT_DEG
    return weight


def cell_slope(heights_m: Floats, cell_m: float) -> Floats:
    """Degrees, from heights with a margin of one cell. Beside a gap it is one-sided.

    It uses central differences in NumPy, so that an assessment never has to load Numba.
    """
    middle = heights_m[1:-1, 1:-1]

    def gradient(before: Floats, after: Floats) -> Floats:
        back, ahead = middle - before, after - middle
        rise: Floats = np.fmax(back, ahead) + np.fmin(back, ahead)
        return rise / (2 * cell_m)

    east = gradient(heights_m[1:-1, :-2], heights_m[1:-1, 2:])
    south = gradient(heights_m[:-2, 1:-1], heights_m[2:, 1:-1])
    slope: Floats = np.degrees(np.arctan(np.hypot(east, south)))
    return slope
