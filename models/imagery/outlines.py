"""From flagged pixels to landslides: joining them up, and tracing their edges.

Outlines are in columns and rows; `Frame.place` puts them on the ground.
"""

import math
from typing import Any

import numpy as np
import shapely
from numba import njit
from numpy.typing import NDArray
from rasterio.features import shapes

from models.imagery.pixels import Flags

Marks = NDArray[np.uint8]

# The first two and the last are the values of the finished mask.
STABLE, LANDSLIDE, LIKELY, SURE, _VISITED, UNASSESSED = 0, 1, 2, 3, 4, 255

OUTLINE_SIDE = 512
_SHEET_SIDE = 1024


def marks_of(flagged: Flags, seen: Flags) -> Marks:
    return np.where(seen, flagged * np.uint8(SURE), np.uint8(UNASSESSED))


def keep_landslides(marks: Marks, min_pixels: int, min_sure: int) -> NDArray[np.int64]:
    """Turn each patch of LIKELY and SURE pixels into LANDSLIDE or STABLE, in place.

    A patch is a landslide if it has enough pixels, and enough SURE ones. Pixels join along their
    sides. Returns a row per landslide: top, left, bottom, right, and a row and column within it.
    """
    return np.array(_keep(marks, min_pixels, min_sure), np.int64).reshape(-1, 6)


@njit(cache=True, nogil=True)
def _keep(marks: Marks, min_pixels: int, min_sure: int) -> Any:
    found = []
    for row in range(marks.shape[0]):
        for col in range(marks.shape[1]):
            if LIKELY <= marks[row, col] <= SURE:
                pixels, sure, top, left, bottom, right = _fill(
                    marks, row, col, LIKELY, SURE, _VISITED
                )
                keep = pixels >= min_pixels and sure >= min_sure
                _fill(marks, row, col, _VISITED, _VISITED, LANDSLIDE if keep else STABLE)
                if keep:
                    found.append((top, left, bottom, right, row, col))
    return found


@njit(cache=True, nogil=True)
def _fill(marks: Marks, row: int, col: int, low: int, high: int, value: int) -> Any:
    """Flood the patch of marks from `low` to `high`. Labelling would take 4 more bytes a pixel."""
    height, width = marks.shape
    pixels = highs = 0
    top, left, bottom, right = row, col, row, col
    starts = [(row, col)]
    while starts:
        row, first = starts.pop()
        line = marks[row]
        if not low <= line[first] <= high:
            continue
        while first > 0 and low <= line[first - 1] <= high:
            first -= 1
        end = first
        while end < width and low <= line[end] <= high:
            highs += line[end] == high
            line[end] = value
            end += 1
        pixels += end - first
        top, left = min(top, row), min(left, first)
        bottom, right = max(bottom, row + 1), max(right, end)
        for near in (row - 1, row + 1):
            inside = False
            for col in range(first, end if 0 <= near < height else first):
                was_inside, inside = inside, low <= marks[near, col] <= high
                if inside and not was_inside:
                    starts.append((near, col))
    return pixels, highs, top, left, bottom, right


def trace(marks: Marks, patches: NDArray[np.int64]) -> NDArray[np.object_]:
    """A polygon for each row from `keep_landslides`.

    Tracing costs by the pixel and by the call, so patches are cut out and traced a sheet at a time.
    """
    polygons = np.empty(len(patches), object)
    sizes = patches[:, 2:4] - patches[:, 0:2]
    waiting = np.argsort(-sizes[:, 0], kind="stable")
    while waiting.size:
        sheet, corners = _pack(marks, patches[waiting])
        for outline, number in shapes(sheet, sheet > 0):
            index = waiting[int(number) - 1]
            move = (patches[index, :2] - corners[int(number) - 1])[::-1]
            shell, *holes = (np.add(ring, move) for ring in outline["coordinates"])
            polygons[index] = shapely.Polygon(shell, holes)
        waiting = waiting[len(corners) :]
    return polygons


@njit(cache=True, nogil=True)
def _pack(marks: Marks, patches: NDArray[np.int64]) -> Any:
    """Lay the first patches, tallest first, in rows on one sheet, numbered from 1."""
    height = max(_SHEET_SIDE, patches[0, 2] - patches[0, 0])
    width = max(_SHEET_SIDE, patches[0, 3] - patches[0, 1])
    sheet = np.zeros((height, width), np.int32)
    corners = np.empty((len(patches), 2), np.int64)
    count = at_row = at_col = used_rows = used_cols = 0
    for top, left, bottom, right, row, col in patches:
        if at_col + right - left > width:
            at_row, at_col = used_rows, 0
        if at_row + bottom - top > height or right - left > width:
            break
        cut = marks[top:bottom, left:right].copy()
        _fill(cut, row - top, col - left, LANDSLIDE, LANDSLIDE, _VISITED)
        corners[count, 0], corners[count, 1] = at_row, at_col
        count += 1
        for down in range(bottom - top):
            for across in range(right - left):
                if cut[down, across] == _VISITED:
                    sheet[at_row + down, at_col + across] = count
        at_col += right - left
        used_rows, used_cols = max(used_rows, at_row + bottom - top), max(used_cols, at_col)
    return sheet[:used_rows, :used_cols].copy(), corners[:count]


def coarse_outline(flags: Flags) -> shapely.Geometry:
    """The flagged ground, to about one part in OUTLINE_SIDE of the longer side."""
    step = math.ceil(max(flags.shape) / OUTLINE_SIDE)
    coarse = np.ascontiguousarray(flags[::step, ::step])
    parts = [shapely.geometry.shape(part) for part, _ in shapes(coarse.view(np.uint8), coarse)]
    corner = flags.shape[::-1]
    outline = shapely.transform(
        shapely.MultiPolygon(parts), lambda at: np.minimum(at * step, corner)
    )
    return outline.segmentize(max(corner) / 16)
