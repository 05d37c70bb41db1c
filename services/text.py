"""Outside text, made fit for one line of a header, a page or an XML element."""

import re

# Line breaks, controls that XML cannot hold, and marks that reverse the text after them.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def without_breaks(text: str) -> str:
    return _UNSAFE.sub(" ", text)


def one_line(text: str, limit: int | None = None) -> str:
    line = " ".join(without_breaks(text).split())
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"
