"""Effective rainfall, and the logistic hazard of the Sichuan paper with its generalisation."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]

DECAY = np.array([0.719, 0.182, 0.046, 0.012, 0.003, 0.001])  # Sichuan Eq. 4, today first
_LHASA_WEIGHTS = 1 / np.arange(1, 8) ** 2
LHASA = _LHASA_WEIGHTS / _LHASA_WEIGHTS.sum()  # LHASA 1.1's antecedent rainfall index


@njit(cache=True, nogil=True)
def weighted_rain(daily_mm: Floats, weights: Floats) -> Floats:
    """For each row and day, the sum of `weights[k]` times the rain k days before, in mm.

    A missing day adds nothing, so the sum is then a lower bound: see `any_within`.
    """
    rows, days = daily_mm.shape
    total = np.zeros((rows, days))
    for row in range(rows):
        known = np.where(np.isnan(daily_mm[row]), 0.0, daily_mm[row])
        for lag in range(min(len(weights), days)):
            weight, later = weights[lag], total[row, lag:]
            if weight:
                for day in range(days - lag):
                    later[day] += weight * known[day]
    return total


@njit(cache=True, nogil=True)
def days_since(flag: NDArray[np.bool_]) -> NDArray[np.int32]:
    """For each row and day, the days since `flag` last held; a million or more if it never has."""
    since = np.empty(flag.shape, np.int32)
    for row in range(len(flag)):
        last = -(10**6)
        for day in range(flag.shape[1]):
            last = day if flag[row, day] else last
            since[row, day] = day - last
    return since


def any_within(flag: NDArray[np.bool_], days: int) -> NDArray[np.bool_]:
    """Whether `flag` holds on a day or on any of the `days - 1` before it."""
    return days_since(flag) < days


def partial_sums(decay: Floats) -> Floats:
    """Row k holds the weights of the paper's r_k: the first k + 1 terms of effective rainfall."""
    return np.tril(np.tile(decay, (len(decay), 1)))


@dataclass(frozen=True)
class RainModel:
    """log-odds = intercept + sum of weight x (weighted rain / scale) ** power + lsi_weight x LSI.

    No weight is negative, so neither more rain nor a higher LSI can lower the hazard.
    """

    intercept: float
    kernels: Floats  # [term, days before]
    weights: Floats  # [term]
    lsi_weight: float
    power: float = 1.0

    def __post_init__(self) -> None:
        numbers = np.r_[self.kernels.ravel(), self.weights, self.lsi_weight, self.power]
        if not (np.isfinite(self.intercept) and np.all(np.isfinite(numbers) & (numbers >= 0))):
            raise ValueError("a rain model's weights must be finite and not negative")

    @property
    def memory_days(self) -> int:
        return int(self.kernels.shape[1])

    def rain_term(self, daily_mm: Floats, scale_mm: Floats | float) -> Floats:
        """The rain's part of the log-odds. Rain times m gives this times m ** power."""
        if self.power == 1:
            return weighted_rain(daily_mm, self.weights @ self.kernels) / scale_mm
        total = np.zeros(daily_mm.shape)
        for kernel, weight in zip(self.kernels, self.weights, strict=True):
            if weight:
                total += weight * weighted_rain(daily_mm, kernel) ** self.power
        return total / np.power(scale_mm, self.power)

    def window_term(self, windows: Floats) -> Floats:
        """The same for single days, each a row of rain over its scale, today first."""
        return (windows[:, : self.memory_days] @ self.kernels.T) ** self.power @ self.weights


# Sichuan Eq. 5: r0, r3, r5 and the LSI.
PAPER = RainModel(-4.965, partial_sums(DECAY)[[0, 3, 5]], np.array([11.57, 11.59, 8.26]), 10.73)
