"""Files that hold secrets. Each has no name until it is whole, so that a killed process leaves no copy behind."""

import fcntl
import os
import secrets
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

import psutil

from feed import atomic_file

DRAFT_PREFIX = ".databus-backup-"
RANDOM_PART = "[a-z0-9_]" * 8
# An empty one may have been made a moment ago, by a process that has yet to open or lock it.
EMPTY_GRACE_S = 60


@contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    """Give a file that only its owner can read, which replaces `path` only if the block succeeds."""
    sweep(path.parent)
    with _nameless(path.parent) as file:
        yield file
        _sync(file)
        if not _link(file, path):
            _replace_by_draft(file, path)
    with suppress(OSError):  # some file systems cannot sync a folder
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _nameless(folder: Path) -> IO[bytes]:
    """Open a file with no name. Only Linux can give it one later, and only on some file systems."""
    if sys.platform == "linux":
        with suppress(OSError):
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o600), "w+b")
    return tempfile.TemporaryFile(dir=folder)


def _link(file: IO[bytes], path: Path) -> bool:
    """Give a nameless file a name; False if the name is taken, or the system cannot do it."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX)  # keeps a sweep off a draft
        # With a folder's descriptor given, Python calls linkat, which alone follows the link in /proc.
        os.link(f"/proc/self/fd/{file.fileno()}", path, src_dir_fd=file.fileno())
    except OSError:
        return False
    return True


def _replace_by_draft(file: IO[bytes], path: Path) -> None:
    """Link or copy the file to a draft that replaces `path`. The draft is removed even on SIGTERM."""
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with ExitStack() as held, atomic_file.replacing(path, DRAFT_PREFIX + secrets.token_hex(4)) as draft:
        held.callback(signal.signal, signal.SIGTERM, earlier)
        if not _link(file, draft):
            copy = held.enter_context(open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)))
            with suppress(OSError):  # some network file systems have no locks
                fcntl.flock(copy, fcntl.LOCK_EX)
            file.seek(0)
            shutil.copyfileobj(file, copy)
            _sync(copy)


def _sync(file: IO[bytes]) -> None:
    file.flush()
    os.fsync(file.fileno())


def sweep(folder: Path) -> None:
    """Remove the copies of the database that a killed backup or restore left, unless in use or another user's."""
    for draft in folder.glob(DRAFT_PREFIX + RANDOM_PART):
        with suppress(OSError):
            if draft.is_file() and _is_abandoned(draft, [draft]):
                with draft.open("rb") as file:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                    draft.unlink()
    for scratch in (*folder.glob(f".backup-{RANDOM_PART}"), *folder.glob(f".restore-{RANDOM_PART}")):
        with suppress(OSError):
            files = list(scratch.iterdir())
            if all(file.name.startswith("databus.sqlite3") for file in files) and _is_abandoned(scratch, files):
                shutil.rmtree(scratch)


def _is_abandoned(path: Path, files: list[Path]) -> bool:
    if not any(file.stat().st_size for file in files) and time.time() - path.stat().st_mtime < EMPTY_GRACE_S:
        return False
    names = {str(file.resolve()) for file in files}
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if any(opened.path in names for opened in process.open_files()):
                return False
    return True
