"""Read a CSV file as people really save it."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from itertools import chain
from typing import IO

from feed.gtfs.errors import GtfsError, LayoutError, Problem

DELIMITERS = ",;\t|"
LONGEST_LINE = 100_000
MOST_COLUMNS = 500
MOST_LINES_ABOVE_HEADER = 20
MOST_BLANK_LINES_IN_A_ROW = 1_100_000  # a spreadsheet's whole sheet

_NOT_TEXT = re.compile("[\0\udc80-\udcff]")


def plain_name(name: str) -> str:
    """A file's or a column's name as GTFS spells it: " Stop ID" is stop_id."""
    return re.sub(r"[\s-]+", "_", name.replace("\ufeff", "").strip().lower())


class Table:
    """The rows of a UTF-8 CSV file, read once.

    The header is the first line that names one of the `known` columns, in any case or spacing. Other columns keep
    their spelling. Iterating gives each row's line number and its trimmed cells, one per column, and more only where
    the row is longer than the header. Blank rows and repeats of the header are skipped.
    """

    def __init__(self, stream: IO[bytes], name: str, known: Collection[str]) -> None:
        self.name = name
        self._line = 0
        self._record: list[str] = []
        self._lines = self._read_lines(stream)
        self._known = {column.replace("_", ""): column for column in known}
        self._delimiter, self._header = self._find_header()
        self.header_line = self._line
        self._names = [self._column(cell) or cell for cell in self._header]
        self.columns = [column for column in dict.fromkeys(self._names) if column]

    def require(self, *columns: str) -> None:
        if missing := [column for column in columns if column not in self.columns]:
            raise self.error(self.header_line or 1, f"the header has no column named {' or '.join(missing)}")

    def error(self, line: int, cause: str) -> LayoutError:
        return LayoutError(Problem(self.name, line, cause))

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        width, irregular, last_row = len(self._names), self._names != self.columns, self._line
        self._record.clear()
        try:
            for record in csv.reader(self._lines, delimiter=self._delimiter, skipinitialspace=True):
                line = self._line - len(self._record) + 1
                if len(self._record) > 1:
                    self._check_quotes()
                self._record.clear()
                cells = list(map(str.strip, record))
                if len(cells) != width:
                    cells = _without_trailing_blanks(cells)
                    cells += [""] * (width - len(cells))
                if any(cells) and cells != self._header:
                    last_row = line
                    yield line, self._named_cells(line, cells) if irregular else cells
                elif line - last_row > MOST_BLANK_LINES_IN_A_ROW:
                    raise self.error(line, f"more than {MOST_BLANK_LINES_IN_A_ROW:,} lines in a row are blank")
        except csv.Error:
            line = self._line - len(self._record) + 1
            raise self.error(line, 'a quotation mark (") opens here and is not closed') from None

    def _read_lines(self, stream: IO[bytes]) -> Iterator[str]:
        text = io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape")
        while line := text.readline(LONGEST_LINE):
            self._line += 1
            if "\0" in line or (not line.isascii() and _NOT_TEXT.search(line)):
                shown = _NOT_TEXT.sub("?", line.strip()[:120])
                raise GtfsError(
                    f"{self.name}, line {self._line}: this is not UTF-8 text: {shown!r}. "
                    'Save the file again as UTF-8 (in a spreadsheet, choose "CSV UTF-8").'
                )
            if len(line) == LONGEST_LINE:
                raise self.error(self._line, f"the line is longer than {LONGEST_LINE:,} characters")
            self._record.append(line)
            yield line.lstrip("\ufeff\x1a")  # marks left by joining files, and by DOS

    def _column(self, cell: str) -> str | None:
        return self._known.get(plain_name(cell).replace("_", ""))

    def _find_header(self) -> tuple[str, list[str]]:
        first = ""
        for line in self._lines:
            splits = {each: next(csv.reader([line], delimiter=each, skipinitialspace=True), []) for each in DELIMITERS}
            known = {each: sum(map(bool, map(self._column, cells))) for each, cells in splits.items()}
            delimiter = max(DELIMITERS, key=known.__getitem__)
            if known[delimiter]:
                header = _without_trailing_blanks([cell.strip() for cell in splits[delimiter]])
                if len(header) > MOST_COLUMNS:
                    raise self.error(self._line, f"the header has more than {MOST_COLUMNS} columns")
                return delimiter, header
            first = first or line.strip(f'{DELIMITERS}" \n')
            if self._line > MOST_LINES_ABOVE_HEADER:
                break
        if first or self._line > MOST_LINES_ABOVE_HEADER:
            expected = ", ".join(list(self._known.values())[:3])
            raise self.error(1, f"expected a header with columns such as {expected}, but found {first[:80]!r}")
        return ",", []

    def _check_quotes(self) -> None:
        """Raise csv.Error if a record spans lines only because a stray quotation mark swallowed the next rows."""
        list(csv.reader(self._record, delimiter=self._delimiter, skipinitialspace=True, strict=True))

    def _named_cells(self, line: int, cells: list[str]) -> list[str]:
        """Leave out columns that have no name, and merge those that share one."""
        values = dict.fromkeys(self.columns, "")
        for column, cell in zip(self._names, cells, strict=False):
            if column and cell:
                if values[column] not in ("", cell):
                    raise self.error(line, f"two columns are named {column}, and their values differ. Remove one")
                values[column] = cell
        return list(chain(values.values(), cells[len(self._names) :]))


def _without_trailing_blanks(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells.pop()
    return cells
