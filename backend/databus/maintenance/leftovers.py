"""Copies of the database that a killed backup or restore left under a temporary name."""

import fcntl
import shutil
import time
from contextlib import suppress
from pathlib import Path

import psutil

DRAFT_PREFIX = ".databus-backup-"
RANDOM_PART = "[a-z0-9_]" * 8
# An empty one may have been made a moment ago, by a process that has yet to open or lock it.
EMPTY_GRACE_S = 60


def sweep(folder: Path) -> None:
    """Remove those that no process is using. What cannot be removed, being another user's, is passed over."""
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
