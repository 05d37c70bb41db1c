"""Frequency ratio (Lee 2005): a class's share of the landslides over its share of the area."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from models.learning.samples import Factor, Layers, Samples

CLASSES = 10  # of equal area, for a numeric factor
COMPASS_POINTS = 8


@dataclass(frozen=True)
class Ratios:
    """One factor's. A value that is missing, or of a class never seen, has the average ratio, 1."""

    factor: Factor
    bounds: NDArray[np.float32]  # the codes of its classes, or the upper bounds of its ranges
    ratios: NDArray[np.float32]  # by class, then the 1 for any other value

    @classmethod
    def fit(cls, samples: Samples, index: int, prior: float = 0) -> Self:
        """`prior` pulls each ratio towards 1, as that many more average landslide cells would."""
        factor, layer = samples.factors[index], samples.layers[index]
        known = layer[~np.isnan(layer)]
        if factor.is_aspect:
            bounds = (np.arange(COMPASS_POINTS) + 0.5) * 360 / COMPASS_POINTS
        elif factor.categorical or not len(known):
            bounds = np.unique(known)
        else:
            ground = layer[~np.isnan(layer) & ~samples.slid]
            edges = np.quantile(ground if len(ground) else known, np.arange(1, CLASSES) / CLASSES)
            bounds = np.r_[np.unique(edges), np.inf]
        bare = cls(factor, bounds.astype(np.float32), np.ones(len(bounds) + 1, np.float32))
        classes = bare.classes_of(layer)
        slid, stable = (
            np.bincount(classes[kind], minlength=len(bounds) + 1)[:-1] / kind.sum()
            for kind in (samples.slid, ~samples.slid)
        )
        area = samples.true_rate * slid + (1 - samples.true_rate) * stable
        pull = prior / samples.slid.sum()
        np.divide(slid + pull, area + pull, out=bare.ratios[:-1], where=area > 0)
        return bare

    def classes_of(self, layer: Layers) -> NDArray[Any]:
        other = len(self.bounds)
        classes = np.searchsorted(self.bounds, layer)
        if self.factor.categorical:
            return np.where(np.r_[self.bounds, np.nan][classes] == layer, classes, other)
        if self.factor.is_aspect:
            classes %= COMPASS_POINTS  # north lies on both sides of 0
        return np.where(np.isnan(layer), other, classes)

    def of(self, layer: Layers) -> Layers:
        ratios: Layers = self.ratios[self.classes_of(layer)]
        return ratios


@dataclass(frozen=True)
class FrequencyRatio:
    tables: list[Ratios]

    @classmethod
    def fit(cls, samples: Samples, seed: int = 0) -> Self:
        return cls([Ratios.fit(samples, index) for index in range(len(samples.factors))])

    def index(self, layers: Layers) -> Layers:
        """The paper's index: the sum of the ratios."""
        total = np.zeros(layers.shape[1:], np.float32)
        for table, layer in zip(self.tables, layers, strict=True):
            total += table.of(layer)
        return total
