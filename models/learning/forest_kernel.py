"""Sends a patch of 2,048 cells down each tree at once, as a set of bits.

A fitted forest cuts each factor at no more than a few hundred values. So the cells that pass each
cut are worked out once per patch, and a split of the whole patch is then a single AND. Neighbouring
cells are alike and reach few of the nodes. Scattered samples give the same result, more slowly.
"""

from typing import Any

import numpy as np
from numba import njit, uint64
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from models.learning.cell_sets import CELLS, WORDS, divide, read_codes, toggle

Array = NDArray[Any]
PATCH_WIDTH = 64
CODE_BITS = CELLS.bit_length() - 1

compiled: Any = njit(cache=True, nogil=True, error_model="numpy")


@compiled  # type: ignore[untyped-decorator]
def predict_tile(
    layers: Array,
    stand_ins: Array,
    cuts: Array,
    first_cut: Array,
    nodes: Array,
    roots: Array,
    leaves: Array,
) -> Array:
    """The mean leaf value for each cell of `layers` (factor, row, column); see `Forest`."""
    factors, height, width = layers.shape
    result = np.full((height, width), np.nan, np.float32)
    patch_width = max(PATCH_WIDTH, CELLS // max(height, 1))
    patch_height = CELLS // patch_width

    values = np.empty(CELLS, np.float32)
    known = np.empty(CELLS, np.bool_)
    ranks = np.empty(CELLS, np.uint32)
    total = np.empty(CELLS, np.float64)
    passing = _aligned_sets(len(cuts))
    sets = _aligned_sets(CELLS + 1)
    for top in range(0, height, patch_height):
        for left in range(0, width, patch_width):
            rows, columns = min(patch_height, height - top), min(patch_width, width - left)
            count = rows * columns
            known[:count] = True
            for factor in range(factors):
                for row in range(rows):
                    source = layers[factor, top + row, left : left + columns]
                    _copy(
                        source, stand_ins[factor], values[row * columns :], known[row * columns :]
                    )
                first, end = first_cut[factor], first_cut[factor + 1]
                _find_passing(values[:count], cuts[first:end], ranks, passing[first:end])
            if not known[:count].any():
                continue
            _sum_trees(known[:count], passing, nodes, roots, leaves, sets, total)
            for row in range(rows):
                for column in range(columns):
                    cell = row * columns + column
                    if known[cell]:
                        result[top + row, left + column] = total[cell] / len(roots)
    return result


@compiled  # type: ignore[untyped-decorator]
def _aligned_sets(count: int) -> Array:
    """Rows that start on a cache line; a vector that straddles two takes twice as long."""
    words = np.empty(count * WORDS + 8, np.uint64)
    skip = (-np.int64(words.ctypes.data) // 8) % 8
    return words[skip : skip + count * WORDS].reshape(count, WORDS)


@compiled  # type: ignore[untyped-decorator]
def _copy(source: Array, stand_in: float, values: Array, known: Array) -> None:
    for cell in range(len(source)):
        value = stand_in if np.isnan(source[cell]) else source[cell]
        values[cell] = value
        known[cell] &= not np.isnan(value)


@compiled  # type: ignore[untyped-decorator]
def _find_passing(values: Array, cuts: Array, ranks: Array, passing: Array) -> None:
    """Fill `passing[i]` with the cells whose value is at most `cuts[i]`. The last cut is inf."""
    ranks[:] = 0
    span = len(cuts)
    while span > 1:  # a binary search for all cells in step, so that none waits for another
        half = span // 2
        for cell in range(len(values)):
            rank = ranks[cell]
            ranks[cell] = rank + half * (cuts[uint64(rank + half - 1)] < values[cell])
        span -= half
    passing[:] = 0
    for cell in range(len(values)):
        passing[ranks[cell], uint64(cell >> 6)] |= uint64(1) << uint64(cell & 63)
    for cut in range(1, len(cuts)):
        toggle(passing, cut, passing, cut - 1)


@compiled  # type: ignore[untyped-decorator]
def _sum_trees(
    known: Array,
    passing: Array,
    nodes: Array,
    roots: Array,
    leaves: Array,
    sets: Array,
    total: Array,
) -> None:
    cells = _aligned_sets(2)  # all of the patch, and those not yet given a code
    cells[0] = 0
    for cell in range(len(known)):
        cells[0, cell >> 6] |= uint64(known[cell]) << uint64(cell & 63)
    node_of = np.empty(CELLS + 1, np.int32)
    queue = np.empty(2 * CELLS, np.uint32)
    planes = _aligned_sets(CODE_BITS + 1)
    codes = np.empty(CELLS, np.uint16)
    value_of = np.empty(CELLS, np.float32)
    total[:] = 0
    for root in roots:
        for word in range(WORDS):
            sets[0, word] = cells[1, word] = cells[0, word]
        reached = _descend(root, passing, nodes, sets, node_of, queue)
        # Give each set's cells its number in Gray code, which changes one bit from set to set.
        planes[:] = 0
        for index in range(reached):
            value_of[index ^ (index >> 1)] = leaves[uint64(~node_of[index])]
            toggle(cells, 1, sets, index)
            toggle(planes, trailing_zeros(index + 1), cells, 1)
        for word in range(WORDS):
            read_codes(codes, planes, word)
        for cell in range(CELLS):
            total[cell] += value_of[codes[cell]]


@compiled  # type: ignore[untyped-decorator]
def _descend(
    root: int, passing: Array, nodes: Array, sets: Array, node_of: Array, queue: Array
) -> int:
    """Divide `sets[0]` until each set is at a leaf, and return how many sets there are.

    Breadth first and without branches: which way a split goes cannot be predicted.
    """
    ring = len(queue) - 1
    node_of[0], queue[0] = root, 0
    head, tail, reached = 0, int(root >= 0), 1
    while head < tail:
        index = queue[uint64(head & ring)]
        head += 1
        node = uint64(node_of[index])
        low, high = nodes[node, 1], nodes[node, 2]
        passed, failed = divide(sets, index, reached, passing, nodes[node, 0])
        first = high + (low - high) * passed
        node_of[index], node_of[uint64(reached)] = first, high
        queue[uint64(tail & ring)] = index
        tail += first >= 0
        queue[uint64(tail & ring)] = reached
        tail += passed & failed & (high >= 0)
        reached += passed & failed
    return reached
