"""Predicting every sample from a model that has not seen it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from models.learning.samples import Samples
from models.learning.splits import Folds, block_folds, block_size_m, held_out, random_folds

FOLDS = 5
LARGEST_BLOCK_M = 5000.0

Index = NDArray[np.float32]


@dataclass(frozen=True)
class Splits:
    block_m: float
    blocked: Folds
    random: Folds


@dataclass(frozen=True)
class HeldOut:
    """Each sample's index with its whole block held out, and with only itself."""

    blocked: Index
    random: Index


def split(samples: Samples, seed: int, block_m: float | None = None) -> Splits:
    x, y, slid = samples.x_m, samples.y_m, samples.slid
    if block_m is None:
        extent_m = max(np.ptp(x), np.ptp(y)) or 1.0
        largest_m = LARGEST_BLOCK_M / 2 ** max(0, np.ceil(np.log2(2 * LARGEST_BLOCK_M / extent_m)))
        block_m = block_size_m(x, y, slid, float(largest_m))
    blocked = block_folds(x, y, slid, block_m, FOLDS, seed)
    return Splits(block_m, blocked, random_folds(slid, FOLDS, seed))


def predict_held_out(
    samples: Samples, folds: Folds, fit_and_predict: Callable[[Samples, Samples], Index]
) -> Index:
    """`fit_and_predict(seen, unseen)` may give several rows, with a column per unseen sample."""
    parts = [
        fit_and_predict(samples.take(seen), samples.take(unseen))
        for seen, unseen in held_out(folds)
    ]
    joined = np.concatenate(parts, axis=-1)
    index = np.empty_like(joined)
    index[..., np.argsort(folds, kind="stable")] = joined
    return index


def beats_chance(auc: float, landslides: int) -> bool:
    """By two standard errors of a random index's AUC, counting landslides and not their cells."""
    return bool(auc > 0.5 + 2 / np.sqrt(12 * landslides))
