"""Find and read the files of a GTFS zip, or write one."""

import csv
import io
import lzma
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from feed.gtfs.errors import GtfsError, Problem, Report
from feed.gtfs.normalizers import NORMALIZERS
from feed.gtfs.reference import COLUMNS, NEEDED_COLUMNS, NEEDED_FILES
from feed.gtfs.tables import Table, plain_name

MOST_ZIP_BYTES = 500_000_000
MOST_UNPACKED_BYTES = 4_000_000_000
MOST_FILES = 1000
MOST_ROWS = 30_000_000  # in any one file
BLOCK_BYTES = 1 << 20

# Keys that a row has beside its columns: its line in the file, and whether it had more cells than the header.
LINE = "\0line"
OVERLONG = "\0overlong"

_LITTER = {"__macosx", "thumbs.db", "desktop.ini"}
_DAMAGED = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError, UnicodeDecodeError)


class Archive:
    def __init__(self, zipped: zipfile.ZipFile, report: Report) -> None:
        self._zipped, self.report = zipped, report
        self.members = _feed_members(zipped.infolist())
        self.size = sum(member.file_size for member in self.members.values())
        if self.size > MOST_UNPACKED_BYTES:
            raise GtfsError(f"The zip unpacks to more than the limit of {MOST_UNPACKED_BYTES // 10**6:,} MB.")
        if missing := [name for name in NEEDED_FILES if name not in self.members]:
            raise GtfsError(f"The zip has no {' or '.join(missing)}, which every GTFS Schedule needs.")
        for name, member in self.members.items():
            if member.flag_bits & 1:
                raise GtfsError(f"{name} is protected by a password. Zip the files again without one.")
            if name in COLUMNS and member.file_size > MOST_ROWS:
                self._refuse_too_many_rows(name)

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        try:
            with self._zipped.open(self.members[name]) as stream:
                yield stream
        except _DAMAGED as error:
            raise GtfsError(f"{name} cannot be unpacked ({error}). Zip the files again.") from error

    def cells(self, table: Table) -> Iterator[tuple[int, list[str]]]:
        """Yield each row's line number and normalized cells, and report the problems found."""
        normalizers = [(at, NORMALIZERS[column]) for at, column in enumerate(table.columns) if column in NORMALIZERS]
        width, checked = len(table.columns), False
        for line, cells in table:
            if not checked:
                table.require(*NEEDED_COLUMNS[table.name])
                checked = True
            if len(cells) > width:
                cause = "the row has more values than the header. A value that holds a comma needs quotation marks"
                self.report.add(Problem(table.name, line, cause))
            for at, normalize in normalizers:
                try:
                    cells[at] = normalize(cells[at])
                except ValueError as error:
                    self.report.add(Problem(table.name, line, f"{table.columns[at]} {error}"))
            yield line, cells

    def rows(self, name: str) -> Iterator[dict[str, str]]:
        if name in self.members:
            with self.open(name) as stream:
                table = Table(stream, name, COLUMNS[name])
                for line, cells in self.cells(table):
                    yield as_row(table.columns, line, cells)

    def _refuse_too_many_rows(self, name: str) -> None:
        """Raise if a file has too many lines. Counting line ends is some fifty times quicker than reading rows."""
        line_feeds = returns = 0
        with self.open(name) as stream:
            while block := stream.read(BLOCK_BYTES):
                line_feeds, returns = line_feeds + block.count(b"\n"), returns + block.count(b"\r")
                if max(line_feeds, returns) > MOST_ROWS + 1:
                    raise GtfsError(f"{name} has more than the limit of {MOST_ROWS:,} rows.")


def as_row(columns: list[str], line: int, cells: list[str]) -> dict[str, str]:
    row = dict(zip(columns, cells, strict=False))
    row[LINE] = str(line)
    if len(cells) > len(columns):
        row[OVERLONG] = "1"
    return row


@contextmanager
def open_archive(path: Path, report: Report) -> Iterator[Archive]:
    try:
        if path.is_dir():
            raise GtfsError(f"{path} is a folder. Put its files in a zip, and give that.")
        if path.stat().st_size > MOST_ZIP_BYTES:
            raise too_large()
        zipped = zipfile.ZipFile(path)
    except OSError as error:
        raise GtfsError(f"{path} cannot be read: {error.strerror}.") from error
    except _DAMAGED as error:
        raise GtfsError(
            "This is not a zip file, or only part of one. A GTFS Schedule is a zip of .txt files."
        ) from error
    with zipped:
        yield Archive(zipped, report)


def write_archive(path: Path, tables: Iterable[tuple[str, Iterable[str], Iterable[Iterable[object]]]]) -> None:
    """Write a zip of CSV files, each given as its name, its columns and its rows."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
        for name, columns, rows in tables:
            with io.TextIOWrapper(zipped.open(name, "w"), "utf-8", newline="") as file:
                csv.writer(file).writerow(columns)
                csv.writer(file).writerows(rows)


def too_large() -> GtfsError:
    return GtfsError(f"The zip is larger than the limit of {MOST_ZIP_BYTES // 10**6:,} MB.")


def _gtfs_name(name: str) -> str:
    """The name that GTFS gives a file, such as stop_times.txt for "Stop Times.csv"; otherwise its own."""
    plain = re.sub(r"(_?\.(txt|csv))+$", ".txt", plain_name(name))
    return plain if plain in COLUMNS or plain == "locations.geojson" else name


def _feed_members(members: list[zipfile.ZipInfo]) -> dict[str, zipfile.ZipInfo]:
    """The zip's files by their published names, which are relative to the folder that holds the schedule."""
    if len(members) > MOST_FILES:
        raise GtfsError(f"The zip holds more than the limit of {MOST_FILES:,} files.")
    paths = [(PurePosixPath(each.filename.replace("\\", "/").lstrip("/")), each) for each in members]
    files = [
        (path, member)
        for path, member in paths
        if not member.filename.endswith(("/", "\\"))
        and path.name
        and not any(part.startswith((".", "~$")) or part.lower() in _LITTER for part in path.parts)
    ]
    root = _root([path for path, _ in files])
    namesakes = defaultdict(list)
    for path, member in files:
        if path.is_relative_to(root):
            namesakes[_gtfs_name(path.name) if path.parent == root else str(path.relative_to(root))].append(member)
    found = {}
    for name, candidates in sorted(namesakes.items()):
        texts = [each for each in candidates if each.filename.lower().endswith(".txt")] or candidates
        if len({each.CRC for each in texts}) > 1:
            raise GtfsError(f"The zip holds {name} twice: {texts[0].filename} and {texts[1].filename}. Remove one.")
        found[name] = texts[0]
        found |= {PurePosixPath(each.filename).name: each for each in candidates if each not in texts}
    for path, member in files:
        if not path.is_relative_to(root):  # a licence beside the folder, say
            found[f"outside/{path}" if str(path) in found or str(path) in COLUMNS else str(path)] = member
    return found


def _root(paths: list[PurePosixPath]) -> PurePosixPath:
    folders = {path.parent for path in paths if _gtfs_name(path.name) in NEEDED_FILES}
    if not folders:
        inner = [path.name for path in paths if path.suffix.lower() == ".zip"]
        advice = f" Unpack it, and give the zip inside, such as {inner[0]}." if inner else ""
        raise GtfsError(f"The zip holds no GTFS files, such as stops.txt.{advice}")
    root = min(sorted(folders), key=lambda folder: len(folder.parts))
    if others := sorted(folder for folder in folders if not folder.is_relative_to(root)):
        raise GtfsError(f"The zip holds more than one schedule, in {root} and in {others[0]}. Zip only one of them.")
    return root
