"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5 or 1 234,5."""

import math
import re
import unicodedata
from collections.abc import Iterable

BLANKS = frozenset(("", "-", "--", "---", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"))

_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_WRITTEN_WITH = {
    point: re.compile(
        rf"[-+]?(\d*|[1-9]\d{{0,2}}([{group} '’]\d{{3}})+)([{point}]\d*)?([eE][-+]?\d+)?", re.ASCII
    )
    for point, group in (".,", ",.")
}


def plain(text: str) -> str:
    """With ordinary digits, spaces and minus signs."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).replace("−", "-")


def is_ambiguous(text: str) -> bool:
    """Whether its one mark could set off either decimals or thousands."""
    return bool(_EITHER.fullmatch(text))


def parse_number(text: str, point: str = ".") -> float:
    """NaN if it is no finite number. `point` is the decimal mark to try first."""
    for mark in (point, "," if point == "." else "."):
        if _WRITTEN_WITH[mark].fullmatch(text):
            digits = re.sub(rf"[^-+\deE{mark}]", "", text).replace(",", ".")
            try:
                number = float(digits)
            except ValueError:
                break
            return number if math.isfinite(number) else math.nan
    return math.nan


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks that these numbers show beyond doubt."""
    marks = set()
    for text in texts:
        if "," in text or "." in text:
            fits = [mark for mark, form in _WRITTEN_WITH.items() if form.fullmatch(text)]
            if len(fits) == 1 and len(text) > 1:
                marks.add(fits[0])
    return marks
