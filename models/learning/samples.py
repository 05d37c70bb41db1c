"""Landslide and stable samples, with the factors that a model may learn from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Layers = NDArray[np.float32]  # factor first, then samples, or rows and columns

POSITION = "position"  # the kind of factor that says where a cell is, not what it is like


@dataclass(frozen=True)
class Factor:
    name: str
    kind: str = "other"
    categorical: bool = False
    classes: list[str] = field(default_factory=list)  # labels, where the codes stand for text

    @property
    def is_aspect(self) -> bool:
        return self.name.casefold() == "aspect" and not self.categorical


@dataclass(frozen=True)
class Samples:
    factors: list[Factor]
    layers: Layers  # NaN where missing
    slid: NDArray[np.bool_]
    x_m: NDArray[np.float64]
    y_m: NDArray[np.float64]
    # Cells of one landslide are not independent evidence, so those of a large one count for less.
    weights: NDArray[np.float64]
    true_rate: float  # the share of the mapped ground that slid

    def __len__(self) -> int:
        return len(self.slid)

    @property
    def names(self) -> list[str]:
        return [factor.name for factor in self.factors]

    def layer(self, name: str) -> Layers:
        layer: Layers = self.layers[self.names.index(name)]
        return layer

    def take(self, rows: NDArray[Any]) -> Self:
        parts = {name: getattr(self, name)[rows] for name in ("slid", "x_m", "y_m", "weights")}
        return replace(self, layers=self.layers[:, rows], **parts)

    def only(self, names: Sequence[str]) -> Self:
        rows = [self.names.index(name) for name in names]
        return replace(self, factors=[self.factors[row] for row in rows], layers=self.layers[rows])

    def plus(self, factors: Sequence[Factor], layers: Sequence[NDArray[Any]]) -> Self:
        joined = np.array([*self.layers, *layers], np.float32)
        return replace(self, factors=[*self.factors, *factors], layers=joined)

    def with_compass(self) -> Self:
        """Aspect as its eastward and northward parts, since 359° is next to 0°."""
        factors = [
            part
            for factor in self.factors
            for part in (COMPASS_FACTORS if factor.is_aspect else [factor])
        ]
        return replace(self, factors=factors, layers=np.array(compass(self.factors, self.layers)))

    def weights_at(self, rate: float = 0.5) -> NDArray[np.float64]:
        """Weights under which that share of the samples slid. The landslides' average is 1."""
        landslides = self.slid.sum()
        totals = np.bincount(self.slid, self.weights, 2)
        wanted = np.array([landslides * (1 - rate) / rate, landslides])
        return np.asarray(self.weights * (wanted / totals)[self.slid.astype(int)])

    def typical(self) -> NDArray[np.float32]:
        """What stands in for a missing value: each factor's median, or its commonest class."""
        typical = np.zeros(len(self.factors), np.float32)
        for index, (factor, layer) in enumerate(zip(self.factors, self.layers, strict=True)):
            known = layer[~np.isnan(layer)]
            if len(known) and factor.categorical:
                classes, counts = np.unique(known, return_counts=True)
                typical[index] = classes[counts.argmax()]
            elif len(known):
                typical[index] = np.median(known)
        return typical


def filled(layers: Layers, typical: NDArray[np.float32]) -> Layers:
    missing = np.isnan(layers)
    if not missing.any():
        return layers
    return np.where(missing, typical.reshape(-1, *[1] * (layers.ndim - 1)), layers)


def compass(factors: Sequence[Factor], layers: Iterable[Layers]) -> list[Layers]:
    """The layers of `Samples.with_compass`."""
    parts = []
    for factor, layer in zip(factors, layers, strict=True):
        if factor.is_aspect:
            angle = layer * np.float32(np.pi / 180)
            parts += [np.sin(angle), np.cos(angle)]
        else:
            parts.append(layer)
    return parts


def position_layers(east: NDArray[Any], north: NDArray[Any]) -> list[NDArray[Any]]:
    """Offsets along four directions: with only two, trees could draw nothing but boxes."""
    return [east, north, east + north, north - east]


COMPASS_FACTORS = [Factor("eastness", "terrain"), Factor("northness", "terrain")]
POSITION_FACTORS = [
    Factor(name, POSITION) for name in ("east", "north", "north_east", "north_west")
]
