"""The trained detector: a small neural network on each pixel's features, kept as arrays."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from models.imagery.background import Background
from models.imagery.features import HALO, pair_features, unchanged
from models.imagery.outlines import Marks, marks_of
from models.imagery.pixels import Flags, Image, Pair

HIDDEN = (32, 16)
BATCH, STEPS = 512, 4000


@dataclass(frozen=True)
class Network:
    """Each layer is (input, output), with the biases as a last row."""

    first: Image
    second: Image
    last: Image
    threshold: float = 0.0

    name = "the trained detector"
    halo = HALO

    def index(self, samples: Image) -> Image:
        """Log-odds among the training samples, for rows of features."""
        values = samples
        for layer in (self.first, self.second):
            values = values @ layer[:-1]
            values += layer[-1]
            np.maximum(values, 0, out=values)
        index: Image = values @ self.last[:-1, 0] + self.last[-1, 0]
        return index

    def mark(self, pair: Pair, background: Background) -> Marks:
        flagged = np.zeros_like(pair.seen)
        # Row by row: it stays in the cache, and is too small for BLAS to start threads of its own.
        for row, features in enumerate(pair_features(pair, background).transpose(1, 2, 0)):
            flagged[HALO + row, HALO:-HALO] = self.index(features) >= self.threshold
        return marks_of(flagged, pair.seen)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {part.name: np.asarray(getattr(self, part.name)) for part in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(arrays["first"], arrays["second"], arrays["last"], float(arrays["threshold"]))


def fit_network(samples: Image, slid: Flags) -> Network:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    # Without these it learns what a scar looks like, and reports the old ones in every new scene.
    quiet = unchanged(np.concatenate([samples[slid][::2], samples[~slid][::8]]))
    samples, slid = np.concatenate([samples, quiet]), np.r_[slid, np.zeros(len(quiet), bool)]
    mean, spread = samples.mean(axis=0), samples.std(axis=0) + np.float32(1e-3)
    fitted = MLPClassifier(
        HIDDEN,
        alpha=0.1,
        batch_size=min(BATCH, len(slid)),
        learning_rate_init=0.003,
        max_iter=min(200, -(-STEPS * BATCH // len(slid))),
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fitted.fit((samples - mean) / spread, slid)
    weights, biases = fitted.coefs_, fitted.intercepts_
    weights[0] = weights[0] / spread[:, None]
    biases[0] = biases[0] - mean @ weights[0]
    layers = [np.vstack(layer).astype(np.float32) for layer in zip(weights, biases, strict=True)]
    return Network(layers[0], layers[1], layers[2])


def best_threshold(index: NDArray[Any], slid: Flags, weight: NDArray[Any]) -> float:
    """The index at or above which flagging gives the best F1."""
    order = np.argsort(-index)
    hits, flagged = np.cumsum((weight * slid)[order]), np.cumsum(weight[order])
    return float(index[order][np.argmax(hits / (flagged + hits[-1]))])
