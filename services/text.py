"""Outside text, made fit for one line of a header, a page or an XML element."""

import re

# Controls, which XML cannot hold, and the marks that reverse the text after them.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def one_line(text: str, limit: int | None = None) -> str:
    line = " ".join(_UNSAFE.sub(" ", text).split())
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"
