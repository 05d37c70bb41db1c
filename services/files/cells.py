"""A CSV file, Excel workbook or JSON list as rows of text, within limits."""

import csv
import gzip
import io
import json
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any

from services.errors import InputError
from services.files.delimited import Delimited

MAX_BYTES = 128 * 2**20  # of a file, and of what it unpacks to
MAX_JSON_BYTES = 32 * 2**20
MAX_WORKBOOK_CELLS = 2_000_000
MAX_COLUMNS = 5_000
MAX_SHEETS = 500

# Those that spreadsheets save in. Offered all that it knows, the library picks rare ones.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb2312", "cp1251", "cp932"]
_TAGS_PER_CELL = 3
_DECIMAL_COMMA = re.compile(r"[-+]?[\d.]*,\d+")


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise _too_large(path.name)
        with path.open("rb") as file:
            return _bounded(file.read(path.stat().st_size or MAX_BYTES + 1), path.name)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def gunzip(content: bytes, name: str) -> bytes:
    """Unpacks gzip, and returns anything else as it is."""
    if not content.startswith(b"\x1f\x8b"):
        return content
    try:
        return _bounded(gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1), name)
    except (OSError, EOFError, zlib.error):
        raise InputError(f"{name} is a damaged or cut-off gzip file") from None


def sheets(content: bytes, name: str) -> Iterator[tuple[str | None, Delimited]]:
    """Each visible sheet's title and rows. Text is one sheet with no title."""
    content = gunzip(content, name)
    if content.startswith(b"PK\x03\x04"):
        yield from _workbook(content, name)
    elif content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name} is an old or locked Excel file: save it as .xlsx or CSV")
    elif re.match(rb"\s*(\[\s*[{\]]|\{\s*\")", content):
        yield None, _json_rows(content, name)
    else:
        yield None, _csv_rows(decode(content, name), name)


def decode(content: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=1, preemptive_behaviour=False)
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)  # best first
    # Databases pad cells with NULs, but a file that ends in them was never filled.
    if match is None or (text := str(match)).endswith("\x00"):
        raise InputError(f"{name} is not readable text: save it as CSV in UTF-8, or as .xlsx")
    return text.replace("\x00", "").removeprefix("\ufeff")


def _bounded(content: bytes, name: str) -> bytes:
    if len(content) > MAX_BYTES:
        raise _too_large(name)
    return content


def _too_large(name: str) -> InputError:
    return InputError(f"{name} holds more than the limit of {MAX_BYTES // 2**20} MB: split it")


def _csv_rows(text: str, name: str) -> Delimited:
    if re.match(r"\s*<(!doctype|html|head|body|\?xml)", text, re.IGNORECASE):
        raise InputError(f"{name} is an HTML or XML page, not a table")
    sample = [
        line[:20_000] for line in text[:100_000].split("\n" if "\n" in text else "\r", 80)[:80]
    ]
    marks = [mark for mark in "\t;,|" if any(mark in line for line in sample)] or [","]
    separator = max(marks, key=lambda mark: _clean_cells(sample, mark)) if marks[1:] else marks[0]
    return Delimited(text, separator, name)


def _from_rows(rows: Iterable[Iterable[object]], name: str) -> Delimited:
    text = io.StringIO()
    writer = csv.writer(text)
    for row in rows:
        writer.writerow(map(_cell_text, row))
        if text.tell() > MAX_BYTES:  # a workbook stores a text once, however many cells show it
            raise _too_large(name)
    return Delimited(text.getvalue().replace("\x00", ""), ",", name)


def _clean_cells(lines: list[str], separator: str) -> int:
    """How many cells the separator gives that hold no other, a decimal comma apart."""
    rows = csv.reader(lines[:12] + lines[12:][-12:], delimiter=separator, skipinitialspace=True)
    try:
        return sum(
            not re.search(r"[\t;,|]", cell) or bool(_DECIMAL_COMMA.fullmatch(cell))
            for row in rows
            if len(row) > 1
            for cell in row[:12]
        )
    except csv.Error:
        return 0


def _json_rows(content: bytes, name: str) -> Delimited:
    try:
        records: Any = json.loads(content) if len(content) <= MAX_JSON_BYTES else None
        header = list(dict.fromkeys(key for record in records for key, _ in record.items()))
    except (ValueError, RecursionError, AttributeError, TypeError):
        limit = MAX_JSON_BYTES // 2**20
        raise InputError(f"{name} is JSON, but not a list of rows of up to {limit} MB") from None
    if len(header) * len(records) > MAX_WORKBOOK_CELLS:
        raise _too_many_cells(name)
    return _from_rows([header, *(map(record.get, header) for record in records)], name)


def _workbook(content: bytes, name: str) -> Iterator[tuple[str, Delimited]]:
    import openpyxl  # parses with defusedxml, which is installed with us

    budget = MAX_WORKBOOK_CELLS
    try:
        _refuse_large_workbook(content, name)
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            if len(book.worksheets) > MAX_SHEETS:
                raise InputError(f"{name} has more than the limit of {MAX_SHEETS} sheets")
        for sheet in book.worksheets:
            if sheet.sheet_state != "visible":
                continue
            sheet.reset_dimensions()  # some programs state them wrongly
            rows = []
            for row in sheet.values:
                budget -= len(row) + 1
                if budget < 0:
                    raise _too_many_cells(name)
                rows.append(row)
            yield sheet.title.strip(), _from_rows(rows, name)
    except InputError:
        raise
    except Exception:  # openpyxl lets through whatever its zip and XML readers raise
        raise InputError(f"{name} is damaged, cut off, or not an .xlsx workbook") from None


def _refuse_large_workbook(content: bytes, name: str) -> None:
    """Before it is parsed, which takes far longer than counting its tags."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
            raise _too_large(name)
        tags = 0
        for part in archive.infolist():
            with archive.open(part) as xml:
                while block := xml.read(2**20):
                    tags += block.count(b"<") - block.count(b"</")
        if tags > _TAGS_PER_CELL * MAX_WORKBOOK_CELLS:
            raise _too_many_cells(name)


def _too_many_cells(name: str) -> InputError:
    return InputError(f"{name} has more than the limit of {MAX_WORKBOOK_CELLS:,} cells: use CSV")


def _cell_text(cell: object) -> str:
    match cell:
        case None:
            return ""
        case float():
            # A fourth decimal keeps 1.234 from ever being taken for a number with thousands marks.
            text = f"{cell:.15g}"
            return text + "0" if re.fullmatch(r"-?\d+\.\d{3}", text) else text
        case datetime():
            minute = (cell + timedelta(seconds=30)).replace(second=0, microsecond=0)
            return minute.isoformat(" ", "minutes").removesuffix(" 00:00")
        case time() | timedelta():
            if isinstance(cell, time):
                cell = timedelta(hours=cell.hour, minutes=cell.minute, seconds=cell.second)
            return "{:02}:{:02}".format(*divmod(round(cell.total_seconds() / 60), 60))
    return str(cell)
