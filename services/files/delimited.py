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
_HASH_ROUNDS = 8
_NEWLINE = ord("\n")
_PLAIN = bytes([0, *range(ord("!"), 127)]).replace(b'"', b"")  # no space, quote or accent
_BLOCK_BYTES = 2**18  # so that the work stays in the processor's cache

Words = NDArray[np.uint64]


class Delimited:
    """Quotes count only at the start of a cell, as in a spreadsheet."""

    def __init__(self, text: str, separator: str, name: str) -> None:
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        self.name, self.ends_within_line = name, not text.endswith("\n")
        self._bytes = text.encode()
        # The padding lets a cell be read eight bytes at a time.
        padding = np.frombuffer(b"\n" * self.ends_within_line + bytes(_SHARED_BYTES + 8), np.uint8)
        letters = np.concatenate([np.frombuffer(self._bytes, np.uint8), padding])
        self._words = np.ndarray(len(letters) - 7, "<u8", letters, strides=(1,))
        ends, closes_row = self._breaks(letters, separator)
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
        starts = self._edges[cells] + 1
        texts = self._texts(starts, self._edges[cells + 1] - starts)[0]
        return [texts[start:end] for start, end in itertools.pairwise([0, *ends.tolist()])]

    def column(self, index: int, first_row: int) -> tuple[list[str], NDArray[np.int32]]:
        """Its distinct texts in order of appearance, and each row's place among them."""
        cells, present = self._first_cells[first_row:-1] + index, self.widths[first_row:] > index
        starts = self._edges.take(cells, mode="clip") + 1
        sizes = (self._edges[1:].take(cells, mode="clip") - starts) * present
        words, is_long = self._heads(starts, sizes), sizes > _SHARED_BYTES
        # A station's name and position stay the same for thousands of rows.
        changes = is_long.copy()
        changes[:1] = True
        changes[1:] |= is_long[:-1]
        for word in words:
            changes[1:] |= word[1:] != word[:-1]
        runs = np.flatnonzero(changes)
        twin, is_exact = _first_twins([word.take(runs) for word in words], is_long.take(runs))
        firsts = np.flatnonzero(twin == np.arange(len(twin)))
        rows = runs.take(firsts)
        texts, is_as_written = self._texts(starts.take(rows), sizes.take(rows))
        place = np.empty(len(twin), np.int32)
        if is_exact and is_as_written:
            place[firsts] = np.arange(len(texts))
        else:
            merged = {text: at for at, text in enumerate(dict.fromkeys(texts))}
            place[firsts], texts = [merged[text] for text in texts], list(merged)
        return texts, place.take(twin).repeat(np.append(runs[1:], len(cells)) - runs)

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

    def _breaks(
        self, letters: NDArray[np.uint8], separator: str
    ) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
        """Where each cell ends, and whether its row does too."""
        ends, closes_row, cells, rows = [], [], 0, 0
        for start in range(0, len(letters), _BLOCK_BYTES):
            block = letters[start : start + _BLOCK_BYTES]
            found = np.flatnonzero((block == _NEWLINE) | (block == ord(separator)))
            ends.append((found + start).astype(np.int32))
            closes_row.append(block.take(found) == _NEWLINE)
            cells, rows = cells + len(found), rows + int(np.count_nonzero(closes_row[-1]))
            if rows > MAX_ROWS:
                raise InputError(f"{self.name} has more than the limit of {MAX_ROWS:,} rows")
            self.refuse_over(cells)
        return np.concatenate(ends), np.concatenate(closes_row)

    def _heads(self, starts: NDArray[np.int32], sizes: NDArray[np.int32]) -> list[Words]:
        """The first `_SHARED_BYTES` of each cell, eight to a word, with zeros after its end."""
        shortest, longest = int(sizes.min(initial=_SHARED_BYTES)), int(sizes.max(initial=1))
        words, at_start = [], starts.astype(np.intp)
        for at in range(0, min(longest, _SHARED_BYTES), 8):
            words.append(self._words[at:][at_start])
            if shortest < at + 8:
                left = (longest if shortest == longest else sizes) - at
                words[-1] &= _LOW_BYTES.take(left, mode="clip")
        return words

    def _texts(self, starts: NDArray[np.int32], sizes: NDArray[np.int32]) -> tuple[list[str], bool]:
        """Also whether they needed no cleaning, which can make two of them the same."""
        heads = np.column_stack(self._heads(starts, sizes))
        cells = heads.view(f"S{8 * heads.shape[1]}").ravel().tolist()
        for at in np.flatnonzero(sizes > _SHARED_BYTES).tolist():
            cells[at] = self._bytes[starts[at] : starts[at] + sizes[at]]
        content = b"\0".join(cells)
        joined = content.decode()
        if not content.translate(None, _PLAIN):
            return joined.split("\0") if cells else [], True
        if not joined.isascii():
            joined = unicodedata.normalize("NFC", joined).replace("\xa0", " ").replace("\ufeff", "")
        texts = list(map(str.strip, joined.split("\0")))
        return list(map(_unquoted, texts)) if '"' in joined else texts, False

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


def _first_twins(words: list[Words], is_long: NDArray[np.bool_]) -> tuple[NDArray[np.intp], bool]:
    """For each cell, the first with the same bytes; and whether that is so for all.

    A long cell is its own twin, as is one that keeps sharing its hash slot with another.
    """
    rows = np.arange(len(is_long))
    hashed = np.zeros(len(rows), np.uint64)
    for word in words:
        hashed ^= word
        hashed *= _MIX
    twin, left = rows.copy(), rows
    if has_long := bool(is_long.any()):
        left, words, hashed = rows[~is_long], [w[~is_long] for w in words], hashed[~is_long]
    for _ in range(_HASH_ROUNDS):
        if len(left) < 2:
            break
        bits = max(len(left).bit_length() + 1, 12)
        slots = (hashed >> np.uint64(64 - bits)).view(np.int64)
        table = np.empty(2**bits, np.int32)
        table[slots[::-1]] = np.arange(len(left), dtype=np.int32)[::-1]
        first = table.take(slots).astype(np.intp)
        differs = np.flatnonzero(np.logical_or.reduce([w != w.take(first) for w in words]))
        first[differs] = differs
        twin[left] = left.take(first)
        left, words, hashed = left[differs], [w[differs] for w in words], hashed[differs] * _MIX
    return twin, len(left) < 2 and not has_long


def _unquoted(text: str) -> str:
    if not text.startswith('"') or (end := text.rfind('"')) == 0:
        return text
    return (text[1:end].replace('""', '"') + text[end + 1 :]).strip()
