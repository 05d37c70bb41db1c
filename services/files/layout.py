"""Telling a table's header and data from the titles, units, comments and totals around them."""

import itertools
import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from services.errors import InputError
from services.files import cells
from services.files.columns import Column, name_key, spellings, squeezed
from services.files.delimited import Delimited
from services.files.numbers import decimal_marks

HEADER_WITHIN_ROWS = 60
_LONGEST_NAME = 200
_TOTALS = frozenset(("total", "totals", "sum", "grand total", "summe", "合计", "合計", "总计"))
_UNIT = re.compile(r"[(\[]?(-|%|°\w?|[kcm]?m[2²]?|in|inch(es)?|deg(rees)?|(0\.1|1/10) ?mm)[)\]]?")
_FIGURE = re.compile(r"[-+.,]?\d")


def header_score(row: Sequence[str], expect: tuple[str, ...]) -> tuple[int, int]:
    """How many cells have an expected name, and how many are words."""
    words = [cell for cell in row if cell and not _FIGURE.match(cell)]
    keys = _keys(expect)
    return sum(not keys.isdisjoint(spellings(word[:_LONGEST_NAME])) for word in words), len(words)


def find_header(rows: Delimited, expect: tuple[str, ...]) -> tuple[list[list[str]], list[str], int]:
    """The filled rows above the header, its names with any units below them, and the next row."""
    top = rows.top(HEADER_WITHIN_ROWS, cells.MAX_COLUMNS + 1)
    filled = {at: row for at, row in enumerate(map(_filled, top)) if row}
    if not filled:
        return [], [], 0
    # A title can hold an expected name, but has no second cell.
    firsts: dict[tuple[bool, tuple[str, ...]], int] = {}  # most rows of data have the same words
    for at, row in filled.items():
        firsts.setdefault((len(row) > 1, tuple(itertools.filterfalse(_FIGURE.match, row))), at)
    at = firsts[max(firsts, key=lambda row: (row[0], header_score(row[1], expect)))]
    names, above = (
        [name[:_LONGEST_NAME].lstrip("# ") for name in top[at]],
        [filled[n] for n in filled if n < at],
    )
    units = top[at + 1] if at + 1 in filled else []
    if units and all(not unit or _UNIT.fullmatch(unit.lower()) for unit in units):
        names = [
            f"{name} ({unit.strip('()[]')})" if unit.strip("-") else name
            for name, unit in zip(names, itertools.chain(units, itertools.repeat("")), strict=False)
        ]
        at += 1
    return above, names[: max((n + 1 for n, name in enumerate(names) if name), default=1)], at + 1


def gather_columns(
    table: str, names: Sequence[str], rows: Delimited, first_row: int
) -> list[Column]:
    if len(names) > cells.MAX_COLUMNS:
        raise InputError(f"{table} has more than the limit of {cells.MAX_COLUMNS:,} columns")
    rows.refuse_over(len(names) * len(rows))
    found = [rows.column(at, first_row) for at in range(len(names))]
    # The marks matter only where there is a comma, which need not be near the top.
    commas = [
        [text for text in texts if "," in text] for texts, _ in found if "," in "".join(texts)
    ]
    samples = [*commas, *(texts for texts, _ in found)] if commas else []
    marks = frozenset(decimal_marks(text for texts in samples for text in texts[:40]))
    lines = rows.lines[first_row:]
    return [
        Column(table, name, texts, codes, lines, marks)
        for name, (texts, codes) in zip(names, found, strict=True)
    ]


def data_rows(columns: list[Column]) -> NDArray[np.bool_]:
    """All but empty rows, comments, repeats of the header, and a closing row of totals."""
    empty = np.zeros(len(columns[0].codes), np.int16)
    names = np.zeros_like(empty)
    for column in columns:
        empty += _holds(column, "")
        if column.name and not _FIGURE.match(column.name):
            names += _holds(column, column.name)
    keep = (empty < len(columns)) & (names < min(len(columns), 2))
    first = columns[0]
    if re.search("[#`]", "".join(first.distinct)):
        hashed = np.array([text.startswith(("#", "```")) for text in first.distinct])[first.codes]
        keep &= ~hashed | (2 * (len(columns) - empty) > max(len(columns), 2))
    if keep.sum() > 1:
        last = len(keep) - 1 - int(keep[::-1].argmax())
        opening = next(text for column in columns if (text := column.text(last)))
        keep[last] = name_key(opening) not in _TOTALS
    return keep


@lru_cache(maxsize=32)
def _keys(names: tuple[str, ...]) -> set[str]:
    return {squeezed(name) for name in names}


def _holds(column: Column, text: str) -> NDArray[np.bool_]:
    if text not in column.distinct:
        return np.zeros(len(column.codes), bool)
    return np.equal(column.codes, column.distinct.index(text))


def _filled(row: Sequence[str]) -> list[str]:
    return list(filter(None, row))
