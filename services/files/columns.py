"""One column of a table, and how its name may be spelled.

A column holds each distinct text once, so that it is parsed once however often it repeats.
"""

import itertools
import re
import unicodedata
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from services.errors import InputError
from services.files.numbers import BLANKS, decimal_marks, is_ambiguous, parse_number, plain


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """A column's name without its case, accents and punctuation: "Rain (mm)" is "rain mm"."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return " ".join(re.findall(r"[^\W_]+", bare))


@lru_cache(maxsize=4096)
def squeezed(name: str) -> str:
    return name_key(name).replace(" ", "")


@lru_cache(maxsize=4096)
def spellings(name: str) -> frozenset[str]:
    """Also without a unit in brackets, and each half of a name in two languages."""
    short = re.sub(r"[(\[].*?[)\]]", "", plain(name))
    return frozenset(squeezed(form) for form in (name, short, *short.split("/"))) - {""}


@dataclass(frozen=True)
class Column:
    table: str
    name: str
    distinct: list[str]  # stripped
    codes: NDArray[np.int32]  # for each row, its text's place in `distinct`
    lines: NDArray[np.int32]  # for each row, its line in the file
    table_marks: frozenset[str] = frozenset()  # the decimal marks that the table shows

    def texts(self) -> list[str]:
        return [self.distinct[code] for code in self.codes.tolist()]

    def text(self, row: int) -> str:
        return self.distinct[int(self.codes[row])]

    def where(self, row: int) -> str:
        """The start of a message about one cell."""
        return f"{self.table}, line {self.lines[row]}: {self.name} is {self.text(row)[:40]!r}"

    def where_text(self, text: str) -> str:
        return self.where(int(np.argmax(self.codes == self.distinct.index(text))))

    def blank(self) -> NDArray[np.bool_]:
        """Empty, or a word for that such as n/a."""
        return np.array([text.lower() in BLANKS for text in self.distinct], bool).take(self.codes)

    def numbers(self, *, strict: bool = True, thousands: bool = True) -> NDArray[np.float64]:
        """NaN where blank. Other text is an InputError if `strict`, and else NaN too.

        Without `thousands`, as for degrees, a lone point or comma is always the decimal mark.
        """
        numbers = self.distinct_numbers(thousands).take(self.codes)
        if strict and (gaps := np.isnan(numbers)).any() and (bad := gaps & ~self.blank()).any():
            raise InputError(f"{self.where(int(bad.argmax()))}, which is not a number")
        return numbers

    def distinct_numbers(self, thousands: bool = True) -> NDArray[np.float64]:
        """The number in each of `distinct`, or NaN."""
        if "," not in self.table_marks and not re.search(r"[^-+.\deE]", "".join(self.distinct)):
            try:
                numbers = np.array([float(text or "nan") for text in self.distinct])
                return np.where(np.isfinite(numbers), numbers, np.nan)
            except ValueError:
                pass
        texts = [plain(text) for text in self.distinct]
        if not thousands:
            return np.array([parse_number(text.replace(",", ".")) for text in texts])
        own = decimal_marks(texts)
        marks = own or self.table_marks
        for text, written in zip(texts, self.distinct, strict=True):
            # Other columns can vouch for commas. Points are too often typed into any locale.
            settled = len(marks) == 1 if own or "," in text else "," not in marks
            if not settled and is_ambiguous(text):
                raise InputError(
                    f"{self.where_text(written)}, where the mark could set off decimals or "
                    "thousands: save the numbers with a decimal point and no thousands marks"
                )
        return np.array([parse_number(text, "," if marks == {","} else ".") for text in texts])

    def take(self, rows: NDArray[np.bool_]) -> "Column":
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.distinct)) > 0
        return replace(
            self,
            distinct=list(itertools.compress(self.distinct, used.tolist())),
            codes=(np.cumsum(used, dtype=np.int32) - 1)[codes],
            lines=self.lines[rows],
        )
