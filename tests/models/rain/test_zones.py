"""The table against a count of cells, and what must hold for any rain."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.rain.ground import build_ground, tally_tile
from models.rain.handover import Kind, SourceRain, hand_over
from models.rain.hazard import DECAY, PAPER, RainModel
from models.rain.pieces import Sites
from models.rain.zones import (
    Climate,
    Rule,
    judge_zones,
    levels_reached,
    levels_sustained,
    piece_hazard,
)

SIDE, GAUGES, DAYS, ZONES = 90, 5, 30, 3
MINIMUMS, SCALE, LEAST_CELLS = np.array([25.0, 60, 110]), 440.0, 40
THRESHOLDS = np.log([1, 9, 99])
LONG = RainModel(-6, 0.5 ** (np.arange(20) / np.array([[1], [8]])), np.array([9.0, 4]), 4, 0.5)
seeds = st.integers(0, 2**32 - 1)
models = st.sampled_from([PAPER, LONG])


class Land:
    def __init__(self, seed, reach_m=1e6, lsi=None):
        random = np.random.default_rng(seed)
        self.x = self.y = np.arange(SIDE) * 100.0
        self.zone = np.tile(np.arange(SIDE, dtype=np.int32) * ZONES // SIDE, (SIDE, 1))
        self.zone[:7, :40] = -1
        self.steep = random.random((SIDE, SIDE)) < 0.6
        self.lsi = (random.beta(1, 9, (SIDE, SIDE)) if lsi is None else self.steep * lsi).round(3)
        self.places = random.random((2, GAUGES)) * SIDE * 100
        sites = Sites(*self.places, np.zeros(GAUGES, bool), reach_m, 1e6)
        layers = self.zone, self.steep, self.lsi.astype(np.float32)
        tallies = [
            tally_tile(*(layer[rows] for layer in layers), self.x, self.y[rows], sites)
            for rows in (slice(0, 50), slice(50, None))
        ]
        self.ground = build_ground(tallies, ZONES, sites, LEAST_CELLS, 1.0)

    def judge(self, mm, model=PAPER, factor=1.0):
        kind = np.where(np.isnan(mm), Kind.MISSING, Kind.OBSERVED).astype(np.uint8)
        always = np.ones(mm.shape, bool)
        rain = SourceRain(mm, kind, always, ~always, np.zeros(GAUGES, bool))
        climate = Climate(
            np.tile(MINIMUMS, (GAUGES + 1, 1, 1)),
            np.full((GAUGES + 1, 1), SCALE),
            np.zeros(DAYS, np.int64),
        )
        rule = Rule(model, THRESHOLDS, 0.8, 5)
        hazard = piece_hazard(hand_over(self.ground, rain), climate, model)
        zones = judge_zones(self.ground, hazard, climate, rule, np.full((ZONES, DAYS), factor))
        return zones, levels_reached(zones.raising, THRESHOLDS), levels_sustained(zones, rule)


def storms(seed):
    random = np.random.default_rng(seed)
    return random.gamma(0.5, 70, (GAUGES, DAYS)) * (random.random(DAYS) < 0.5)


@given(seeds, st.booleans())
def test_the_table_gives_what_a_count_of_cells_gives(seed, one_is_silent):
    land, mm = Land(seed), storms(seed)
    x, y = np.meshgrid(land.x, land.y)
    distance = np.hypot(x[..., None] - land.places[0], y[..., None] - land.places[1])
    if one_is_silent:
        mm[0], distance[..., 0] = np.nan, np.inf
    zones, levels, _ = land.judge(mm)
    for day in range(5, DAYS, 5):
        sums = np.cumsum(mm[:, day - np.arange(6)] * DECAY, axis=1)[distance.argmin(axis=-1)]
        z = -4.965 + sums[..., [0, 3, 5]] @ [11.57, 11.59, 8.26] / SCALE + 10.73 * land.lsi
        for zone in range(ZONES):
            cells = land.steep & (land.zone == zone)
            passed = (z[cells, None] >= THRESHOLDS) & (sums[cells][:, 5:] >= MINIMUMS)
            assert levels[zone, day] == (passed.sum(axis=0) >= LEAST_CELLS).sum()
            assert zones.index[zone, day] == pytest.approx(np.sort(z[cells])[-LEAST_CELLS])


@given(seeds, models)
def test_more_rain_never_lowers_a_hazard(seed, model):
    land, mm = Land(seed), storms(seed)
    mm[np.random.default_rng(seed).random(mm.shape) < 0.1] = np.nan
    before, after = land.judge(mm, model), land.judge(mm + storms(seed + 1) / 3, model)
    assert not (after[0].index < before[0].index - 1e-9).any()
    assert (after[1] >= before[1]).all()
    assert (after[2] >= before[2]).all()
    assert (before[2] >= before[1]).all()


@given(seeds, models)
def test_missing_days_never_give_a_lower_level_that_counts_as_complete(seed, model):
    land, mm = Land(seed), storms(seed)
    lost = np.where(np.random.default_rng(seed).random(DAYS) < 0.08, np.nan, mm)
    (_, levels, sustains), (zones, bound, bound_sustains) = (
        land.judge(rain, model) for rain in (mm, lost)
    )
    assert (bound <= levels).all()
    assert (bound_sustains >= sustains)[zones.complete].all()
    assert not zones.complete[:, np.isnan(lost[0])].any()


@given(seeds, models, st.floats(0, 1))
def test_dry_days_are_green_at_any_lsi(seed, model, lsi):
    mm = storms(seed)
    mm[:, -6:] = 0
    _, levels, sustains = Land(seed, lsi=lsi).judge(mm, model, factor=0.5)
    assert not levels[:, -1].any()
    assert not sustains[:, -1].any()


@given(seeds, models)
def test_lowering_thresholds_by_a_factor_is_like_that_much_more_rain(seed, model):
    land, mm = Land(seed), storms(seed)
    assert (land.judge(mm, model, factor=0.5)[1] == land.judge(mm * 2, model)[1]).all()
