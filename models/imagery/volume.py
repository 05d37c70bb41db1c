"""A landslide's volume and its degree on the Environmental Seismic Intensity scale."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Volume in m³ = alpha x (area in m²) ^ gamma (Eritrea Table 5).
ALPHA, GAMMA = np.array(
    [
        (0.074, 1.450),  # Guzzetti et al. 2009
        (0.146, 1.332),  # Larsen et al. 2010, all types
        (0.186, 1.350),  # the same, bedrock
        (0.257, 1.145),  # the same, soil
        (1.315, 1.208),  # Xu et al. 2016
        (0.891, 1.109),  # Massey et al. 2020
    ]
).T

ESI07_LIMITS_M3 = (1e3, 1e4, 1e5, 1e6)  # Eritrea Table 4
ESI07_NAMES = {6: "VI", 7: "VII", 8: "VIII", 9: "IX", 10: "X"}


def volume_m3(area_m2: ArrayLike) -> NDArray[np.float64]:
    """The median of six published relations. Merged scars inflate it."""
    return np.asarray(np.median(ALPHA * np.asarray(area_m2, float)[..., None] ** GAMMA, axis=-1))


def esi07_degree(volume_m3: ArrayLike) -> NDArray[np.int64]:
    """6 to 10. A landslide cannot tell X from higher degrees."""
    return 6 + np.digitize(np.asarray(volume_m3, float), ESI07_LIMITS_M3)
