"""The table that replaces the cells: each piece's area, worst LSI and sources in order."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from models.rain.hazard import Floats
from models.rain.pieces import LSI_STEPS, Ints, Sites, cut_tile, lsi_step, unpack


@dataclass(frozen=True)
class Ground:
    """Pieces in order of zone. Each `*_start` has one more entry than the rows that it indexes."""

    key: Ints
    zone: Ints
    cells: Ints
    zone_start: Ints
    needed_cells: Ints  # [zone]: the least ground that sets a level
    # A piece's steep cells at each step of falling LSI, as far down as its zone can need.
    ladder_start: Ints
    ladder_lsi: Floats
    ladder_cells: Ints
    steep_by_lsi: Ints  # [LSI step], over the whole region
    # A piece's sources by rank. Those from `chain_far` on are a last resort, out of reach.
    chain_start: Ints
    chain_far: Ints
    chain: Ints

    def pieces_of(self, zone: int) -> slice:
        return slice(self.zone_start[zone], self.zone_start[zone + 1])

    @cached_property
    def cells_above(self) -> Ints:
        """The cells on all rungs before each, and then the total."""
        return np.concatenate([[0], np.cumsum(self.ladder_cells)])

    @cached_property
    def zone_lsi(self) -> Floats:
        """The LSI that each zone's minimum area reaches; NaN with too little steep ground."""
        reached = np.full(len(self.needed_cells), np.nan)
        for zone, needed in enumerate(self.needed_cells):
            rungs = slice(*self.ladder_start[self.zone_start[zone : zone + 2]])
            order = np.argsort(-self.ladder_lsi[rungs])
            enough = np.cumsum(self.ladder_cells[rungs][order]) >= needed
            if enough.any():
                reached[zone] = self.ladder_lsi[rungs][order][enough.argmax()]
        return reached

    @property
    def worst_lsi(self) -> float:
        return float(np.nan_to_num(self.zone_lsi).max())


@dataclass(frozen=True)
class Tally:
    keys: Ints
    sums: Floats  # [piece]: cells, and their summed x and y
    steep: Ints  # [piece, LSI step]


def tally_tile(
    zone: NDArray[np.int32],
    steep: NDArray[np.bool_],
    lsi: NDArray[np.float32],
    x: Floats,
    y: Floats,
    sites: Sites,
) -> Tally:
    keys, piece = cut_tile(zone, x, y, sites)
    shifted = piece.ravel() + 1
    coordinates = (None, np.tile(x, len(y)), np.repeat(y, len(x)))
    sums = [np.bincount(shifted, each, len(keys) + 1)[1:] for each in coordinates]
    counted = steep & (piece >= 0)
    bins = piece[counted] * (LSI_STEPS + 1) + lsi_step(lsi[counted])
    by_lsi = np.bincount(bins, minlength=len(keys) * (LSI_STEPS + 1))
    return Tally(keys, np.column_stack(sums).astype(float), by_lsi.reshape(-1, LSI_STEPS + 1))


def build_ground(
    tallies: Iterable[Tally], zones: int, sites: Sites, min_cells: float, min_share: float
) -> Ground:
    totals: dict[int, tuple[Floats, Ints]] = {}
    for tally in tallies:
        for key, sums, steep in zip(tally.keys.tolist(), tally.sums, tally.steep, strict=True):
            sums_before, steep_before = totals.get(key, (0.0, 0))
            totals[key] = (sums + sums_before, steep + steep_before)
    keys = np.array(sorted(totals), np.int64)
    cells, sum_x, sum_y = np.array([totals[key][0] for key in keys.tolist()]).T
    zone = unpack(keys)[0]
    least = np.minimum(min_cells, min_share * np.bincount(zone, cells, zones))
    needed = np.maximum(1, np.ceil(least - 1e-6)).astype(np.int64)

    steeps = [totals[key][1] for key in keys.tolist()]
    ladders = [_ladder(steep, needed[index]) for steep, index in zip(steeps, zone, strict=True)]
    chains = [
        _chain(key, x, y, sites)
        for key, x, y in zip(keys, sum_x / cells, sum_y / cells, strict=True)
    ]
    chain_start = np.cumsum([0, *(len(near) + len(far) for near, far in chains)])
    return Ground(
        key=keys,
        zone=zone,
        cells=cells.astype(np.int64),
        zone_start=np.searchsorted(zone, np.arange(zones + 1)),
        needed_cells=needed,
        ladder_start=np.cumsum([0, *map(len, ladders)]),
        ladder_lsi=np.concatenate(ladders) / LSI_STEPS,
        ladder_cells=np.concatenate([s[steps] for s, steps in zip(steeps, ladders, strict=True)]),
        steep_by_lsi=np.sum(steeps, axis=0),
        chain_start=chain_start,
        chain_far=chain_start[:-1] + [len(near) for near, _ in chains],
        chain=np.array([site for near, far in chains for site in near + far], np.int64),
    )


def _ladder(steep_by_lsi: Ints, needed: int) -> Ints:
    used = np.flatnonzero(steep_by_lsi)
    steps = np.arange(used[-1], used[0] - 1, -1) if len(used) else used
    return steps[: np.searchsorted(np.cumsum(steep_by_lsi[steps]), needed) + 1]


def _chain(key: Ints, x: float, y: float, sites: Sites) -> tuple[list[int], list[int]]:
    """Gauges in reach, then models; and the gauges beyond reach.

    The two nearest gauges and the nearest model hold for every cell. The rest are ranked from the
    piece's centre.
    """
    _, in_reach, first, second, model = map(int, unpack(key))
    distance = np.hypot(sites.x - x, sites.y - y)
    order = np.argsort(distance, kind="stable")

    def within(metres: float, models: bool) -> list[int]:
        chosen = (distance[order] <= metres) & (sites.is_model[order] == models)
        return list(order[chosen].tolist())

    near = [first, second][:in_reach] + (within(sites.reach_m, False) if in_reach == 2 else [])
    if model >= 0:
        near += [model, *within(max(sites.reach_m, distance[model]), True)]
    near = list(dict.fromkeys(near))
    far = dict.fromkeys([first, second, *within(sites.farthest_m, False)])
    return near, [site for site in far if site >= 0 and site not in near]
