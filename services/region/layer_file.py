"""One layer on disk: uncompressed float32, tile after tile, then a checksum for each tile.

A tile is one read straight into its array. Nothing is decoded, mapped or kept open, so threads
share nothing, memory stays flat, and a layer can be sent to another process as its path.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from models.grid import TILE_CELLS, Cells, Grid, Tile
from services.errors import InputError
from services.files.atomic import replacing

_BYTES = 4
_SALT = 0x5A5A5A5A  # so that a file of zeros fails its checksums


@dataclass(frozen=True)
class LayerFile:
    path: Path
    grid: Grid

    def read(self, tile: Tile, halo: int = 0) -> Cells:
        """Any window, as a new array. Cells off the grid are NaN."""
        window = tile.grown(halo)
        stored = self.grid.tiles(touching=window)
        try:
            with self.path.open("rb", buffering=0) as file:
                if stored == [window]:
                    return self._read_rows(file.fileno(), window, window)
                values = np.full(window.shape, np.nan, np.float32)
                for source in stored:
                    part = window.overlap(source) or source
                    rows = source._replace(row=part.row, height=part.height)
                    read = self._read_rows(file.fileno(), source, rows)
                    values[part.within(window)] = read[part.within(rows)]
                return values
        except OSError as error:
            raise self._damaged(f"cannot be read ({error.strerror})") from None

    def sample(self, rows: NDArray[np.int64], cols: NDArray[np.int64]) -> Cells:
        """The values of scattered cells. Each tile that holds any is read once."""
        values = np.full(len(rows), np.nan, np.float32)
        height, width = self.grid.shape
        inside = np.flatnonzero((rows >= 0) & (rows < height) & (cols >= 0) & (cols < width))
        numbers = rows[inside] // TILE_CELLS * self._across + cols[inside] // TILE_CELLS
        order = np.argsort(numbers)
        held, starts = np.unique(numbers[order], return_index=True)
        tiles = self.grid.tiles()
        for number, points in zip(held, np.split(inside[order], starts[1:]), strict=False):
            tile = tiles[number]
            values[points] = self.read(tile)[rows[points] - tile.row, cols[points] - tile.col]
        return values

    def is_intact(self) -> bool:
        try:
            for tile in self.grid.tiles():
                self.read(tile)
        except InputError:
            return False
        return True

    def write(self, tiles: Iterable[tuple[Tile, Cells]]) -> None:
        """Takes every tile of `grid.tiles()`, in any order."""
        with self.writer() as put:
            for tile, values in tiles:
                put(tile, values)

    @contextmanager
    def writer(self) -> Iterator[Callable[[Tile, Cells], None]]:
        """Yields a function that stores a tile, and that several threads may call at once."""
        with replacing(self.path) as partial, partial.open("wb") as file:

            def put(tile: Tile, values: Cells) -> None:
                stored = np.ascontiguousarray(values, "<f4").reshape(tile.shape)
                _write_at(file.fileno(), stored.data.cast("B"), self._offset(tile))
                _write_at(file.fileno(), memoryview(_checksum(stored)), self._checksum_offset(tile))

            yield put

    def _read_rows(self, descriptor: int, tile: Tile, rows: Tile) -> Cells:
        values = np.empty(rows.shape, "<f4")
        offset = self._offset(tile) + (rows.row - tile.row) * tile.width * _BYTES
        if os.preadv(descriptor, [values.data], offset) != values.nbytes:
            raise self._damaged("is cut short")
        checksum = os.pread(descriptor, _BYTES, self._checksum_offset(tile))
        if rows == tile and checksum != _checksum(values):
            raise self._damaged("is damaged")
        return values

    @property
    def _across(self) -> int:
        return -(-self.grid.width // TILE_CELLS)

    def _offset(self, tile: Tile) -> int:
        return (tile.row * self.grid.width + tile.col * tile.height) * _BYTES

    def _checksum_offset(self, tile: Tile) -> int:
        number = tile.row // TILE_CELLS * self._across + tile.col // TILE_CELLS
        return (self.grid.height * self.grid.width + number) * _BYTES

    def _damaged(self, fault: str) -> InputError:
        return InputError(f"the layer {self.path.name} {fault}: run `slopewatch prepare`")


def _write_at(descriptor: int, content: memoryview, offset: int) -> None:
    while content:  # a write is cut short when the disk fills, and only the next one fails
        written = os.pwrite(descriptor, content, offset)
        content, offset = content[written:], offset + written


def _checksum(values: Cells) -> bytes:
    # A plain sum runs at the speed of memory; a CRC would take longer than the read itself.
    return (int(values.view("<u4").sum(dtype=np.uint32)) ^ _SALT).to_bytes(_BYTES, "little")
