"""Shaken slopes fail in less rain, for years.

After strong shaking Japan warns at 70-80 % of its usual thresholds. After Chi-Chi, thresholds took
about five years to recover.
"""

import numpy as np

_PGV_CMS = (10.0, 20.0, 40.0)
_DROP = (0.0, 2 / 3, 1.0)  # as a share of the greatest


def rain_factor(
    pgv_cms: float, years_since: float, lowest: float, recovery_years: float
) -> tuple[float, float]:
    """The factor on rain thresholds, and the years after the earthquake at which it is 1 again."""
    drop = float(np.interp(np.log(max(pgv_cms, 1)), np.log(_PGV_CMS), _DROP))
    left = max(drop - years_since / recovery_years, 0)
    return 1 - (1 - lowest) * left, drop * recovery_years
