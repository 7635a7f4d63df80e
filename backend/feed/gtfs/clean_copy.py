"""Copy a zip's files into a folder: GTFS's own as plain CSV, and any other byte for byte."""

import csv
import hashlib
import shutil
from array import array
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

import numpy as np

from feed import atomic_file
from feed.gtfs.archive import Archive, as_row
from feed.gtfs.errors import LayoutError
from feed.gtfs.reference import COLUMNS
from feed.gtfs.tables import Table

LINES_PER_PROGRESS = 20_000


class CleanCopy:
    """A zip's files in a folder. Each table is copied as `rows` reads it, so that a large one is parsed once."""

    def __init__(self, archive: Archive, folder: Path, on_progress: Callable[[str, float], None]) -> None:
        self._archive, self._on_progress = archive, on_progress
        self.paths = {name: folder / str(number) for number, name in enumerate(archive.members)}
        self.row_counts: dict[str, int] = {}  # of the tables that were read to their end
        self._bytes_read = 0

    def rows(self, name: str) -> Iterator[dict[str, str]]:
        if name not in self.paths:
            return
        hashes = array("q")
        with self._archive.open(name) as stream, _open_csv(self.paths[name], "w") as file:
            table, writer = Table(stream, name, COLUMNS[name]), csv.writer(file, lineterminator="\n")
            if table.columns:
                writer.writerow(table.columns)
            for line, cells in self._archive.cells(table):
                if not len(hashes) % LINES_PER_PROGRESS:
                    self._on_progress(name, (self._bytes_read + stream.tell()) / self._archive.size)
                writer.writerow(cells)
                hashes.append(hash(tuple(cells)))
                yield as_row(table.columns, line, cells)
        self._bytes_read += self._archive.members[name].file_size
        self.row_counts[name] = len(hashes)
        ordered = np.sort(hashes)
        if repeated := set(ordered[1:][ordered[1:] == ordered[:-1]].tolist()):
            _drop_repeats(self.paths[name], repeated)

    def finish(self) -> str:
        """Copy the files that nobody has read, and give the digest of the whole content."""
        digest = hashlib.sha256()
        for name, path in sorted(self.paths.items()):
            if name not in self.row_counts and not (name in COLUMNS and self._copy_table(name)):
                with self._archive.open(name) as stream, path.open("wb") as file:
                    shutil.copyfileobj(stream, file)
            with path.open("rb") as copied:
                digest.update(name.encode() + b"\0" + hashlib.file_digest(copied, "sha256").digest())
        return digest.hexdigest()

    def copied_rows(self, name: str) -> Iterator[list[str]]:
        """The header of a table that has been copied, then its rows."""
        with _open_csv(self.paths[name]) as file:
            yield from csv.reader(file)

    def _copy_table(self, name: str) -> bool:
        """Copy a table that tracking does not need; if it cannot be read, report that and give False."""
        try:
            deque(self.rows(name), maxlen=0)
        except LayoutError as error:
            problem = error.problem
            self._archive.report.add(problem._replace(cause=f"{problem.cause}. The file is published as it came"))
            return False
        return True


def _drop_repeats(path: Path, hashes: set[int]) -> None:
    """Keep the first of identical rows. Only rows with one of `hashes` are remembered, and then only by digest."""
    seen = set()
    with atomic_file.replacing(path) as draft, _open_csv(path) as source, _open_csv(draft, "w") as target:
        writer = csv.writer(target, lineterminator="\n")
        for cells in csv.reader(source):
            if hash(tuple(cells)) in hashes:
                if (digest := hashlib.sha256("\0".join(cells).encode()).digest()) in seen:
                    continue
                seen.add(digest)
            writer.writerow(cells)


def _open_csv(path: Path, mode: str = "r") -> IO[str]:
    return path.open(mode, encoding="utf-8", newline="")
