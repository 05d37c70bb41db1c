"""Telling a table's header and data from the titles, units, comments and totals around them."""

import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from services.errors import InputError
from services.files import cells
from services.files.columns import Column, name_key, spellings
from services.files.numbers import decimal_marks

HEADER_WITHIN_ROWS = 60
_CHUNK_ROWS = 500  # few enough to be freed before the garbage collector looks at them twice
_TOTALS = frozenset(("total", "totals", "sum", "grand total", "summe", "合计", "合計", "总计"))
_UNIT = re.compile(r"[(\[]?(-|%|°\w?|[kcm]?m[2²]?|in|inch(es)?|deg(rees)?|(0\.1|1/10) ?mm)[)\]]?")
_FIGURE = re.compile(r"[-+.,]?\d")


def header_score(row: Sequence[str], expect: Collection[str]) -> tuple[int, int]:
    """How many cells have an expected name, and how many are words."""
    words = [text for cell in row if (text := cell.strip()) and not _FIGURE.match(text)]
    keys = {name_key(name).replace(" ", "") for name in expect} - {""} if words else set()
    return sum(not keys.isdisjoint(spellings(word[:200])) for word in words), len(words)


def split_header(
    rows: cells.Rows, expect: Collection[str], given: Sequence[str] | None
) -> tuple[list[list[str]], list[str], int, cells.Rows]:
    """The rows above the header, the header, the line after it, and the rows from there on."""
    if given:
        return [], list(given), 1, rows
    top = list(itertools.islice(rows, HEADER_WITHIN_ROWS))
    filled = [index for index, row in enumerate(top) if "".join(row).strip()]
    if not filled:
        return [], [], 1, rows
    width = max(len(_filled(row)) for row in top[filled[-1] // 2 :])

    def score(index: int) -> tuple[object, ...]:
        row = top[index]
        # A title can hold an expected name, or more commas than the header.
        return len(_filled(row)) >= min(width, 2), *header_score(row, expect)

    at = max(filled, key=score)
    names = [_clean(cell).lstrip("# ") for cell in top[at]]
    above = [_filled(row) for row in top[:at] if _filled(row)]
    below = top[at + 1 :]
    units = [cell.strip() for cell in below[0]] if below else []
    if any(units) and all(not unit or _UNIT.fullmatch(unit.lower()) for unit in units):
        names = [
            f"{name} ({unit.strip('()[]')})" if unit.strip("-") else name
            for name, unit in zip(names, itertools.chain(units, itertools.repeat("")), strict=False)
        ]
        at, below = at + 1, below[1:]
    return above, names, at + 2, itertools.chain(below, rows)


def gather_columns(
    table: str, names: list[str], first_line: int, rows: cells.Rows
) -> tuple[list[Column], NDArray[np.int32], NDArray[np.bool_]]:
    """The columns, how many cells each row has, and which rows run past the last name."""
    width = max((at + 1 for at, name in enumerate(names) if name), default=1)
    if width > cells.MAX_COLUMNS:
        raise InputError(f"{table} has more than the limit of {cells.MAX_COLUMNS:,} columns")
    seen: list[dict[str, int]] = [defaultdict(itertools.count().__next__) for _ in range(width)]
    codes: list[list[int]] = [[] for _ in range(width)]
    widths: list[int] = []
    overlong = []
    while chunk := list(itertools.islice(rows, _CHUNK_ROWS)):
        lengths = list(map(len, chunk))
        if (len(widths) + len(chunk)) * max(width, 5) > cells.MAX_CELLS:
            raise InputError(f"{table} has more than the limit of {cells.MAX_CELLS:,} cells")
        if set(lengths) != {width}:
            overlong += [
                len(widths) + at for at, row in enumerate(chunk) if "".join(row[width:]).strip()
            ]
            chunk = [row[:width] + [""] * (width - len(row)) for row in chunk]
        widths += lengths
        for known, numbered, texts in zip(seen, codes, zip(*chunk, strict=True), strict=True):
            numbered.extend(map(known.__getitem__, texts))

    lines = np.arange(first_line, first_line + len(widths), dtype=np.int32)
    distinct = [[_clean(text) for text in known] for known in seen]
    marks = frozenset(decimal_marks(text for texts in distinct for text in texts[:40]))
    columns = []
    for name, texts, numbered in zip(names, distinct, codes, strict=False):
        place = {text: at for at, text in enumerate(dict.fromkeys(texts))}
        merged = np.array([place[text] for text in texts], np.int32)
        by_row = merged[np.fromiter(numbered, np.int32, len(numbered))]
        columns.append(Column(table, name, list(place), by_row, lines, marks))
    runs_over = np.zeros(len(widths), bool)
    runs_over[overlong] = True
    return columns, np.array(widths, np.int32), runs_over


def data_rows(columns: list[Column]) -> NDArray[np.bool_]:
    """All but empty rows, comments, repeats of the header, and a closing row of totals."""
    filled = np.zeros(len(columns[0].codes), np.int32)
    names = np.zeros_like(filled)
    for column in columns:
        filled += ~_holds(column, "")
        if column.name and not _FIGURE.match(column.name):
            names += _holds(column, column.name)
    first = columns[0]
    hashed = np.array([text.startswith(("#", "```")) for text in first.distinct], bool)[first.codes]
    comment = hashed & (2 * filled <= max(len(columns), 2))
    keep = (filled > 0) & ~comment & (names < min(len(columns), 2))
    if keep.sum() > 1:
        last = int(np.flatnonzero(keep)[-1])
        opening = next(text for column in columns if (text := column.text(last)))
        keep[last] = name_key(opening) not in _TOTALS
    return keep


def _holds(column: Column, text: str) -> NDArray[np.bool_]:
    if text not in column.distinct:
        return np.zeros(len(column.codes), bool)
    return np.equal(column.codes, column.distinct.index(text))


def _filled(row: Sequence[str]) -> list[str]:
    return [text for cell in row if (text := cell.strip())]


def _clean(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\ufeff", "")
    return text.strip()
