"""The Eritrea paper's one-class Asymmetric robust Gaussian Classifier on ΔRSI."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from models.imagery.background import Background, delta_rsi, median_and_sigma
from models.imagery.outlines import Marks, marks_of
from models.imagery.pixels import Flags, Pair

K_VALUES = np.arange(51) / 10


@dataclass(frozen=True)
class Agc:
    """Accepts ΔRSI from `k_minus` sigmas below the mapped landslides' median to `k_plus` above."""

    median: float
    sigma: float
    k_minus: float
    k_plus: float
    # The training pair's median ΔRSI. On that pair the bounds are the paper's exactly; on
    # another they move with its own median, as clear scenes drift by more than a sigma.
    drift: float = 0.0

    name = "the ΔRSI classifier (AGC)"
    halo = 0

    @property
    def bounds(self) -> tuple[float, float]:
        return self.median - self.k_minus * self.sigma, self.median + self.k_plus * self.sigma

    def accepts(self, change: NDArray[Any]) -> Flags:
        low, high = self.bounds
        return (change >= low) & (change <= high)

    def mark(self, pair: Pair, background: Background) -> Marks:
        change = delta_rsi(pair.before, pair.after) - (background.rsi_drift - self.drift)
        return marks_of(self.accepts(change), pair.seen)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {name: np.array(value) for name, value in asdict(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(*(float(arrays[part.name]) for part in fields(cls)))


def fit_agc(change: NDArray[Any], slid: Flags, weight: NDArray[Any], drift: float = 0.0) -> Agc:
    """The first bounds that give the best F1. Each sample stands for `weight` pixels."""
    median, sigma = map(float, median_and_sigma(change[slid]))
    f1 = f1_surface(change, slid, weight, median, sigma)
    below, above = np.unravel_index(np.argmax(f1), f1.shape)
    return Agc(median, sigma, float(K_VALUES[below]), float(K_VALUES[above]), drift)


def f1_surface(
    change: NDArray[Any], slid: Flags, weight: NDArray[Any], median: float, sigma: float
) -> NDArray[np.float64]:
    """F1 with k- down the rows and k+ along the columns."""
    order = np.argsort(change)
    first = np.searchsorted(change[order], median - K_VALUES * sigma, "left")[:, None]
    last = np.searchsorted(change[order], median + K_VALUES * sigma, "right")
    flagged, hits = (np.r_[0, np.cumsum(part[order])] for part in (weight, weight * slid))
    return np.asarray(2 * (hits[last] - hits[first]) / (flagged[last] - flagged[first] + hits[-1]))
