"""Akkar, Sandikkaya and Bommer (2014), for a reverse fault and a Vs30 of 600 m/s.

It was fitted to M4-8, within 200 km and above 30 km depth.
"""

from typing import NamedTuple

import numpy as np

from models.quake.geodesy import Floats

MAGNITUDE_RANGE = (4.0, 8.0)
MAX_DISTANCE_KM = 200.0
SIGMA_LN = 0.706  # of PGV, when only the epicentre is known

_PEAK_MAGNITUDE = 8.5  # beyond it the equation would have shaking fall as magnitude grows
_SITE = 600 / 750
_SHALLOW_KM, _DEEP_KM = 30.0, 90.0


class _Coefficients(NamedTuple):
    a1: float
    a3: float
    a4: float
    a9: float
    b1: float
    b2: float


# PGA, then PGV.
_JOYNER_BOORE = (
    _Coefficients(1.85329, -0.02807, -1.23452, 0.0937, -0.41997, -0.28846),
    _Coefficients(5.61201, -0.0998, -0.98388, 0.063, -0.72057, -0.19688),
)
_HYPOCENTRAL = (
    _Coefficients(3.26685, -0.04846, -1.47905, 0.0937, -0.41997, -0.28846),
    _Coefficients(6.72743, -0.11474, -1.17694, 0.063, -0.72057, -0.19688),
)


def ln_pga_pgv(magnitude: float, depth_km: float, rupture_km: Floats) -> tuple[Floats, Floats]:
    """The median ln PGA (g) and ln PGV (cm/s) at a map distance from the rupture.

    The form for map distance ignores depth, and the hypocentral one is far too weak above a
    lower-crustal earthquake. The first gives way to the second between 30 and 90 km depth.
    """
    deep = min(max((depth_km - _SHALLOW_KM) / (_DEEP_KM - _SHALLOW_KM), 0), 1)
    weight = deep * deep * (3 - 2 * deep)
    pga, pgv = _evaluate(_JOYNER_BOORE, magnitude, rupture_km)
    deep_pga, deep_pgv = _evaluate(_HYPOCENTRAL, magnitude, np.hypot(rupture_km, depth_km))
    return pga + weight * (deep_pga - pga), pgv + weight * (deep_pgv - pgv)


def _evaluate(
    form: tuple[_Coefficients, _Coefficients], magnitude: float, distance_km: Floats
) -> tuple[Floats, Floats]:
    above_hinge = min(magnitude, _PEAK_MAGNITUDE) - 6.75
    on_rock = [
        c.a1
        + c.a9
        + (0.0029 if above_hinge <= 0 else -0.5096) * above_hinge
        + c.a3 * (1.75 - above_hinge) ** 2
        + (c.a4 + 0.2529 * above_hinge) * np.log(np.hypot(distance_km, 7.5))
        for c in form
    ]
    rock_g = np.exp(on_rock[0])
    nonlinear = np.log((rock_g + 2.5 * _SITE**3.2) / ((rock_g + 2.5) * _SITE**3.2))
    pga, pgv = (
        ln + c.b1 * np.log(_SITE) + c.b2 * nonlinear for ln, c in zip(on_rock, form, strict=True)
    )
    return pga, pgv
