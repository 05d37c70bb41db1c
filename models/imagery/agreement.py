"""Pixel scores of a landslide map against a mapped inventory (Eritrea Eqs. 5 to 7)."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.imagery.pixels import Flags


class Agreement(NamedTuple):
    """1 is perfect for each. Accuracy is near 1 even for an empty map, as landslides are rare."""

    f1: float
    precision: float  # of the pixels flagged, the share that slid
    recall: float  # of the pixels that slid, the share flagged
    kappa: float  # Cohen's; 0 is chance
    accuracy: float


def agreement(slid: Flags, flagged: Flags, weight: NDArray[Any] | None = None) -> Agreement:
    """Each sample stands for `weight` pixels."""
    hits, raised, landslides, accuracy = (
        float(np.average(part, weights=weight))
        for part in (slid & flagged, flagged, slid, slid == flagged)
    )
    chance = raised * landslides + (1 - raised) * (1 - landslides)
    return Agreement(
        f1=2 * hits / (raised + landslides) if hits else 0.0,
        precision=hits / raised if hits else 0.0,
        recall=hits / landslides if hits else 0.0,
        kappa=(accuracy - chance) / (1 - chance) if chance < 1 else 0.0,
        accuracy=accuracy,
    )
