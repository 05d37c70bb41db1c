"""Extremely randomized trees as a susceptibility method."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.learning.calibration import vote_log_odds
from models.learning.forest import Forest, fit_to_samples
from models.learning.samples import Layers, Samples

TREES = (100, 400)  # the fewest and the most: a small sample needs more, and can afford them


@dataclass(frozen=True)
class Trees:
    forest: Forest

    @classmethod
    def fit(cls, samples: Samples, seed: int = 0) -> Self:
        trees = int(np.clip(3_000_000 / len(samples), *TREES))
        return cls(fit_to_samples(samples, 0.5, trees, seed))

    def index(self, layers: Layers) -> Layers:
        """Log-odds."""
        tile = layers if layers.ndim == 3 else layers[:, None, :]
        return vote_log_odds(self.forest.predict_tile(tile).reshape(layers.shape[1:]))
