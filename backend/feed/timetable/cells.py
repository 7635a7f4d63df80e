"""Read the values of a GTFS row. Each raises ValueError with a cause that names the column."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import TypeVar

from feed.gtfs.archive import LINE, OVERLONG
from feed.gtfs.errors import Problem, Report
from feed.timetable.geometry import Place

LARGEST_WHOLE = 2**32 - 1  # the most that GTFS Realtime can carry as a stop_sequence

Row = Mapping[str, str]
Rows = Callable[[str], Iterable[Row]]  # a file's rows, given its name
Value = TypeVar("Value")


def line_of(row: Row) -> int | None:
    return int(row[LINE]) if LINE in row else None


def read(row: Row, column: str, parse: Callable[[str], Value]) -> Value:
    try:
        return parse(row.get(column, ""))
    except ValueError as error:
        raise ValueError(f"{column} {error}" if row.get(column) else f"{column} is blank") from None


@lru_cache(maxsize=4096)
def whole(text: str) -> int:
    if text.isdecimal() and len(text) < 20 and (number := int(text)) <= LARGEST_WHOLE:
        return number
    raise ValueError(f"{text!r} is not a whole number from 0 to {LARGEST_WHOLE}")


def flag(text: str) -> bool:
    if text not in ("", "0", "1"):
        raise ValueError(f"{text!r} is neither 0 nor 1")
    return text == "1"


def place(row: Row, latitude: str, longitude: str) -> Place:
    texts = row.get(latitude, ""), row.get(longitude, "")
    if OVERLONG in row:
        raise ValueError(f"{latitude} and {longitude} may have slipped into other columns")
    try:
        found = Place(float(texts[0]), float(texts[1]))
    except ValueError:
        found = Place(0, 0)
    if not (abs(found.latitude) <= 90 and abs(found.longitude) <= 180 and any(found)):
        raise ValueError(f"{latitude} {texts[0]!r} and {longitude} {texts[1]!r} are not a position in degrees")
    return found


def first_rows(rows: Rows, file: str, key: str, report: Report) -> Iterator[Row]:
    """The first row of each id. A later one is reported, unless it only repeats the first."""
    seen: dict[str, int] = {}
    for row in rows(file):
        content = hash(tuple(value for column, value in row.items() if column != LINE))
        if not (name := row.get(key)):
            report.add(Problem(file, line_of(row), f"{key} is blank, so the row is not used"))
        elif name not in seen:
            seen[name] = content
            yield row
        elif seen[name] != content:
            report.add(Problem(file, line_of(row), f"{key} {name!r} is on an earlier row too, which is the one used"))
