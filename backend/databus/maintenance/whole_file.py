"""Writing a file that has no name until it is whole, so that a killed process leaves nothing behind."""

import fcntl
import os
import secrets
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from databus.maintenance import leftovers


@contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    """Only its owner can read the file, and it replaces an earlier one only if the block ends well."""
    leftovers.sweep(path.parent)
    with _nameless(path.parent) as file:
        yield file
        _store(file)
        with _draft_beside(path) as draft:
            try:
                _link(file, path, draft)
            except OSError:
                _copy(file, path, draft)
    with suppress(OSError):  # some file systems cannot sync a folder
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _nameless(folder: Path) -> IO[bytes]:
    """Only Linux can give such a file a name later, and only on some file systems."""
    if sys.platform == "linux":
        with suppress(OSError):
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o600), "w+b")
    return tempfile.TemporaryFile(dir=folder)


@contextmanager
def _draft_beside(path: Path) -> Iterator[Path]:
    """A name to pass through, which is removed even if the process is told to stop."""
    draft = path.with_name(leftovers.DRAFT_PREFIX + secrets.token_hex(4))
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)
        signal.signal(signal.SIGTERM, earlier)


def _link(file: IO[bytes], path: Path, draft: Path) -> None:
    def name(target: Path) -> None:
        # With a folder's descriptor given, Python calls linkat, which alone follows the link in /proc.
        os.link(f"/proc/self/fd/{file.fileno()}", target, src_dir_fd=file.fileno())

    try:
        name(path)
    except FileExistsError:
        fcntl.flock(file, fcntl.LOCK_EX)  # keeps a sweep off the draft
        name(draft)
        draft.replace(path)


def _copy(file: IO[bytes], path: Path, draft: Path) -> None:
    with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as copy:
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(copy, fcntl.LOCK_EX)
        file.seek(0)
        shutil.copyfileobj(file, copy)
        _store(copy)
        draft.replace(path)


def _store(file: IO[bytes]) -> None:
    file.flush()
    os.fsync(file.fileno())
