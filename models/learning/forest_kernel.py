"""Sends a patch of some thousand cells down each tree at once, as a set of bits.

A fitted forest cuts each factor at only a hundred or so values. So the cells that pass each cut are
worked out once per patch, and a split of the whole patch is then a single AND. Neighbouring cells
are alike and reach few of the nodes. Scattered samples give the same result, more slowly.

Indices are cast to unsigned where it matters: Numba checks each signed one for wrapping round.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit, uint64
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from models.learning.cell_sets import (
    CELLS,
    CODE_BITS,
    WORDS,
    every,
    has_any,
    load,
    read_codes,
    store,
)

Array = NDArray[Any]
PATCH_WIDTH = 64
BUCKETS = 4096  # even steps across a factor's cuts, to find a value among them without a search
LEAF_UNITS = 2**24  # in a share of 1; as fine as a float32
BATCH = 4  # trees whose leaf values are added in one pass over the cells

compiled: Callable[[Any], Any] = njit(cache=True, nogil=True, error_model="numpy")


@compiled
def predict_tile(
    layers: Array,
    stand_ins: Array,
    cuts: Array,
    first_cut: Array,
    nodes: Array,
    roots: Array,
) -> Array:
    """The mean leaf value for each cell of `layers` (factor, row, column); see `Forest`."""
    factors, height, width = layers.shape
    result = np.full((height, width), np.nan, np.float32)
    patch_width = max(PATCH_WIDTH, CELLS // max(height, 1))
    patch_height = CELLS // patch_width

    below = np.empty((factors, BUCKETS + 1), np.uint32)
    for factor in range(factors):
        _count_cuts_below(cuts[first_cut[factor] : first_cut[factor + 1]], below[factor])
    values, known = np.zeros(CELLS, np.float32), np.empty(CELLS, np.bool_)
    total = np.empty(CELLS, np.int64)
    passing, sets = _aligned_sets(len(cuts) + 2), _aligned_sets(4 * CELLS)
    passing[-2], passing[-1] = 0, ~uint64(0)
    set_of_cut = np.empty(len(cuts), np.uint32)
    for top in range(0, height, patch_height):
        for left in range(0, width, patch_width):
            rows, columns = min(patch_height, height - top), min(patch_width, width - left)
            known[:] = False
            known[: rows * columns] = True
            for factor in range(factors - 1, -1, -1):  # those most often missing come last
                _copy(layers[factor], top, left, rows, columns, stand_ins[factor], values, known)
                if not known.any():
                    break
                first, end = first_cut[factor], first_cut[factor + 1]
                _find_passing(values, cuts[first:end], below[factor], first, passing, set_of_cut)
            else:
                _sum_trees(known, passing, set_of_cut, nodes, roots, sets, total)
                for row in range(rows):
                    for column in range(columns):
                        cell = uint64(row * columns + column)
                        if known[cell]:
                            result[top + row, left + column] = total[cell] / (
                                LEAF_UNITS * len(roots)
                            )
    return result


@compiled
def _aligned_sets(count: int) -> Array:
    """Rows that start on a cache line; a vector that straddles two takes twice as long."""
    words = np.empty(count * WORDS + 8, np.uint64)
    skip = (-np.int64(words.ctypes.data) // 8) % 8
    return words[skip : skip + count * WORDS].reshape(count, WORDS)


@compiled
def _copy(
    layer: Array,
    top: int,
    left: int,
    rows: int,
    columns: int,
    stand_in: float,
    values: Array,
    known: Array,
) -> None:
    for row in range(rows):
        for column in range(columns):
            value = layer[uint64(top + row), uint64(left + column)]
            values[uint64(row * columns + column)] = stand_in if np.isnan(value) else value
    if np.isnan(stand_in):
        for cell in range(CELLS):
            known[cell] &= not np.isnan(values[cell])


@compiled
def _buckets(values: Array, cuts: Array) -> Array:
    """They never fall as the value rises. NaN goes in the first."""
    low, high = cuts[0], cuts[max(len(cuts) - 2, 0)]
    scale = np.float32((BUCKETS - 2) / (high - low) if high > low else 0)
    buckets = np.empty(len(values), np.int32)
    for cell in range(len(values)):
        place = (values[cell] - low) * scale + np.float32(1)
        place = place if place > 0 else np.float32(0)
        buckets[cell] = np.int32(place if place < BUCKETS - 1 else np.float32(BUCKETS - 1))
    return buckets


@compiled
def _count_cuts_below(cuts: Array, below: Array) -> None:
    below[:] = 0
    for bucket in _buckets(cuts[:-1], cuts):
        below[bucket + 1] += 1
    for bucket in range(BUCKETS):
        below[bucket + 1] += below[bucket]


@compiled
def _find_passing(
    values: Array, cuts: Array, below: Array, first: int, passing: Array, set_of_cut: Array
) -> None:
    """For each of one factor's cuts, the set of cells whose value is at most that."""
    buckets = _buckets(values, cuts)
    least, most = np.int32(BUCKETS), np.int32(0)
    for cell in range(CELLS):
        least, most = min(least, buckets[cell]), max(most, buckets[cell])
    low, high = first + below[least], first + below[most + 1]
    # Cuts outside the patch's range share the empty set or the full one, which spares the cache.
    set_of_cut[first:low] = len(passing) - 2
    set_of_cut[high : first + len(cuts)] = len(passing) - 1
    passing[low : high + 1] = 0
    own = passing[first:]
    for bit in range(64):  # across the words, so that no step waits for the last one's store
        for word in range(WORDS):
            at = uint64(64 * word + bit)
            rank = uint64(below[uint64(buckets[at])])
            while cuts[rank] < values[at]:
                rank += uint64(1)
            own[rank, uint64(word)] |= uint64(1) << uint64(bit)
    cells = every(0)
    for cut in range(low, high):
        cells = cells ^ load(passing, cut)
        store(passing, cut, cells)
        set_of_cut[uint64(cut)] = cut


@compiled
def _sum_trees(
    known: Array,
    passing: Array,
    set_of_cut: Array,
    nodes: Array,
    roots: Array,
    sets: Array,
    total: Array,
) -> None:
    whole = _aligned_sets(1)
    whole[0] = 0
    for cell in range(CELLS):
        whole[0, cell >> 6] |= uint64(known[cell]) << uint64(cell & 63)
    planes, lists = _aligned_sets(CODE_BITS + 1), np.empty((4, 4 * CELLS + 1), np.int32)
    codes, value_of = np.empty((BATCH, CELLS), np.uint16), np.empty((BATCH, CELLS), np.int32)
    total[:] = 0
    for start in range(0, len(roots), BATCH):
        for tree in range(BATCH):
            if start + tree == len(roots):
                codes[tree:], value_of[tree:, 0] = 0, 0
                break
            store(sets, 0, load(whole, 0))
            root = roots[start + tree]
            _descend(root, passing, set_of_cut, nodes, sets, lists, planes, value_of[tree])
            for word in range(tree * WORDS, (tree + 1) * WORDS):
                read_codes(codes, word, planes, word % WORDS)
        for cell in range(CELLS):
            added = 0
            for tree in range(BATCH):
                added += value_of[tree, codes[tree, cell]]
            total[cell] += np.int32(added)


@compiled
def _descend(
    root: int,
    passing: Array,
    set_of_cut: Array,
    nodes: Array,
    sets: Array,
    lists: Array,
    planes: Array,
    value_of: Array,
) -> None:
    """Take `sets[0]` to the leaves. A cell's bits in `planes` then give its place in `value_of`.

    It goes a level at a time and without branches, since no split's outcome can be predicted.
    """
    for plane in range(len(planes)):
        store(planes, plane, every(0))
    # One level's children lie in the first half of `sets` and `child_at`, the next's in the second.
    child_at, has_cells, inner_at, leaf_at = lists[0], lists[1], lists[2], lists[3]
    child_at[0], has_cells[0] = root, 1
    uncoded, coded, children, side = load(sets, 0), 0, 1, 0
    while children:
        inner = reached = 0
        for index in range(children):
            inner_at[uint64(inner)] = leaf_at[uint64(reached)] = side + index
            is_leaf = child_at[uint64(side + index)] >> 31
            inner += has_cells[index] & ~is_leaf
            reached += has_cells[index] & is_leaf
        # Leaves are numbered in Gray code, so going on to the next changes only one plane.
        for index in range(reached):
            leaf = leaf_at[index]
            value_of[uint64(coded ^ (coded >> 1))] = ~child_at[uint64(leaf)]
            uncoded, coded = uncoded ^ load(sets, leaf), coded + 1
            plane = trailing_zeros(coded)  # type: ignore[call-arg]
            store(planes, plane, load(planes, plane) ^ uncoded)
        other = 2 * CELLS - side
        for index in range(inner):
            parent = inner_at[index]
            node, low = uint64(child_at[uint64(parent)]), other + 2 * index
            cells = load(sets, parent)
            passed = cells & load(passing, set_of_cut[uint64(nodes[node, 0])])
            store(sets, low, passed)
            store(sets, low + 1, cells ^ passed)
            child_at[uint64(low)], child_at[uint64(low + 1)] = nodes[node, 1], nodes[node, 2]
            has_cells[uint64(2 * index)] = has_any(passed)
            has_cells[uint64(2 * index + 1)] = has_any(cells ^ passed)
        children, side = 2 * inner, other
