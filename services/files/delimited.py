"""Splitting CSV text in NumPy, so that only the distinct cells of a column become strings.

The csv module takes three times as long. pandas gives no line numbers or row lengths, which are
needed to name a bad row and to tell that a file is cut off.
"""

import itertools
import re
import unicodedata

import numpy as np
from numpy.typing import NDArray

from services.errors import InputError

MAX_CELLS = 25_000_000
MAX_ROWS = 5_000_000
_SHARED_BYTES = 32  # longer cells are rarely repeated, and are compared as strings
_LOW_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)
_MIX = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio
_NEWLINE = ord("\n")


class Delimited:
    """Quotes count only at the start of a cell, as in a spreadsheet."""

    def __init__(self, text: str, separator: str, name: str) -> None:
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        self.name, self.ends_within_line = name, not text.endswith("\n")
        # The padding lets a cell be read eight bytes at a time.
        self._bytes = text.encode() + b"\n" * self.ends_within_line + bytes(_SHARED_BYTES + 8)
        letters = np.frombuffer(self._bytes, np.uint8)
        breaks = letters == _NEWLINE
        if np.count_nonzero(breaks) > MAX_ROWS:
            raise InputError(f"{name} has more than the limit of {MAX_ROWS:,} rows")
        breaks |= letters == ord(separator)
        self.refuse_over(int(np.count_nonzero(breaks)))
        ends = np.flatnonzero(breaks).astype(np.int32)
        closes_row = letters.take(ends) == _NEWLINE
        lines = np.arange(2, np.count_nonzero(closes_row) + 2, dtype=np.int32)
        if b'"' in self._bytes:
            outside = np.searchsorted(self._quoted_spans(separator), ends, "right") % 2 == 0
            lines, ends, closes_row = lines[outside[closes_row]], ends[outside], closes_row[outside]
        self._edges = np.concatenate([np.array([-1], np.int32), ends])
        self._first_cells = np.concatenate([[0], np.flatnonzero(closes_row) + 1])
        self.widths = np.diff(self._first_cells)
        self.lines = np.concatenate([np.array([1], np.int32), lines[:-1]])

    def __len__(self) -> int:
        return len(self.widths)

    def refuse_over(self, cells: int) -> None:
        if cells > MAX_CELLS:
            raise InputError(f"{self.name} has more than the limit of {MAX_CELLS:,} cells")

    def top(self, count: int, widest: int) -> list[list[str]]:
        """The first rows, each cut to `widest` cells."""
        widths = np.minimum(self.widths[:count], widest)
        ends = np.cumsum(widths)
        cells = np.repeat(self._first_cells[: len(widths)] - ends + widths, widths) + np.arange(
            ends[-1]
        )
        texts = self._texts(self._edges[cells] + 1, self._edges[cells + 1])
        return [texts[start:end] for start, end in itertools.pairwise([0, *ends.tolist()])]

    def column(self, index: int, first_row: int) -> tuple[list[str], NDArray[np.int32]]:
        """Its distinct texts in order of appearance, and each row's place among them."""
        cells, present = self._first_cells[first_row:-1] + index, self.widths[first_row:] > index
        starts = self._edges.take(cells, mode="clip") + 1
        sizes = (self._edges[1:].take(cells, mode="clip") - starts) * present
        twin = self._first_twins(starts, sizes)
        firsts = np.flatnonzero(twin == np.arange(len(twin), dtype=np.int32))
        texts = self._texts(starts[firsts], starts[firsts] + sizes[firsts])
        place = np.empty(len(twin), np.int32)
        if len(set(texts)) == len(texts):
            place[firsts] = np.arange(len(texts))
            return texts, place.take(twin)
        merged = {text: at for at, text in enumerate(dict.fromkeys(texts))}
        place[firsts] = [merged[text] for text in texts]
        return list(merged), place.take(twin)

    def filled_beyond(self, width: int, first_row: int) -> NDArray[np.bool_]:
        """Which rows hold something after their first `width` cells."""
        filled = self.widths[first_row:] > width
        rows = np.flatnonzero(filled) + first_row
        starts, ends = (
            self._edges[self._first_cells[rows + n] + w] for n, w in ((0, width), (1, 0))
        )
        spans = zip(starts.tolist(), ends.tolist(), strict=True)
        filled[rows - first_row] = [bool(self._bytes[a:b].strip(b' \t,;|"')) for a, b in spans]
        return filled

    def _first_twins(
        self, starts: NDArray[np.int32], sizes: NDArray[np.int32]
    ) -> NDArray[np.int32]:
        """For each cell, the first with the same bytes; or itself, where two share a hash slot."""
        rows = np.arange(len(starts), dtype=np.int32)
        anywhere = np.ndarray(len(self._bytes) - 7, "<u8", self._bytes, strides=(1,))
        longest = int(sizes.max(initial=0))
        words = [
            anywhere[at:][starts] & _LOW_BYTES.take(sizes - at, mode="clip")
            for at in range(0, min(max(longest, 1), _SHARED_BYTES), 8)
        ]
        hashed = np.zeros(len(rows), np.uint64)
        for word in words:
            hashed ^= word
            hashed *= _MIX
        twin, left = rows.copy(), rows
        for _ in range(3):
            bits = len(left).bit_length() + 1
            slots = (hashed >> np.uint64(64 - bits)).view(np.int64)
            table = np.empty(2**bits, np.int32)
            table[slots[::-1]] = np.arange(len(left), dtype=np.int32)[::-1]
            first = table.take(slots)
            differs = np.logical_or.reduce([word != word.take(first) for word in words])
            twin[left] = np.where(differs, left, left.take(first))
            if not differs.any():
                break
            left, words, hashed = left[differs], [w[differs] for w in words], hashed[differs] * _MIX
        return np.where(sizes > _SHARED_BYTES, rows, twin) if longest > _SHARED_BYTES else twin

    def _texts(self, starts: NDArray[np.int32], ends: NDArray[np.int32]) -> list[str]:
        content = self._bytes
        cells = [
            content[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)
        ]
        joined = b"\0".join(cells).decode()
        if not joined.isascii():
            joined = unicodedata.normalize("NFC", joined).replace("\xa0", " ").replace("\ufeff", "")
        texts = list(map(str.strip, joined.split("\0"))) if cells else []
        return list(map(_unquoted, texts)) if '"' in joined else texts

    def _quoted_spans(self, separator: str) -> list[int]:
        """The start and end of each quoted cell that holds a separator or a line break."""
        breaks = re.escape(separator).encode() + rb"\n"
        opens = rb"(?:(?<![^%b])|(?<=[%b] ))" % (breaks, breaks)
        harmless = rb'[^"]++|%b"(?:[^"%b]++|"")*+"|(?!%b)"' % (opens, breaks, opens)
        edges: list[int] = []
        for found in re.finditer(rb'(?:%b)*+(?:("(?:[^"]++|"")*+("?))|\Z)' % harmless, self._bytes):
            if found[1] and not found[2]:
                line = self._bytes.count(b"\n", 0, found.start(1)) + 1
                raise InputError(f"{self.name}, line {line}: a quote is never closed")
            edges += found.span(1) if found[1] else ()
        return edges


def _unquoted(text: str) -> str:
    if not text.startswith('"') or (end := text.rfind('"')) == 0:
        return text
    return (text[1:end].replace('""', '"') + text[end + 1 :]).strip()
