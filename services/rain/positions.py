"""Where a station table says that its gauges stand."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.errors import InputError
from services.files.numbers import parse_number, plain
from services.files.tables import LATITUDE, LONGITUDE, Table
from services.rain import roles


class Positions(NamedTuple):
    """One entry for each row."""

    latitudes: NDArray[np.float64]
    longitudes: NDArray[np.float64]
    given: NDArray[np.bool_]


def read_row_positions(table: Table, notes: list[str]) -> Positions | None:
    """From its columns, or else from the lines above its header."""
    found = []
    for names, limit in ((LATITUDE, 90), (LONGITUDE, 360)):
        column = table.find(*names)
        if column is None:
            text = roles.preamble_value(table, *names)
            if text is None:
                return None
            number = parse_number(plain(text).replace(",", "."))
            found.append(np.full(len(table), number if abs(number) <= limit else np.nan))
            continue
        degrees = column.numbers(strict=False, thousands=False)
        if (bad := ~(np.abs(degrees) <= limit) & ~column.blank()).any():
            message = (
                f"{column.where(int(bad.argmax()))}, not decimal degrees up to {limit}: "
                "are latitude and longitude swapped, or in metres?"
            )
            if not (np.abs(degrees) <= limit).any():
                raise InputError(message)
            notes.append(message)
            degrees[bad] = np.nan
        found.append(degrees)
    latitudes, longitudes = found
    given = np.abs(latitudes) + np.abs(longitudes) > 0  # 0, 0 stands for none
    return Positions(latitudes, longitudes, given)


def position_of(
    positions: Positions | None, rows: NDArray[np.intp]
) -> tuple[float | None, float | None]:
    """The commonest in the last rows, so that one slip does not move a gauge."""
    if positions is None:
        return None, None
    last = rows[positions.given.take(rows)][-9:]
    if not len(last):
        return None, None
    pairs = zip(
        positions.latitudes[last].tolist(), positions.longitudes[last].tolist(), strict=True
    )
    latitude, longitude = Counter(pairs).most_common(1)[0][0]
    return latitude, longitude - 360 * (longitude > 180)
