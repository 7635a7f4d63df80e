"""Published files, each replaced atomically so that a reader gets the old one or the new one, whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from django.conf import settings
from filelock import FileLock

from feed import atomic_file

SCHEDULE_ZIP = "schedule/feed.zip"
NEXT_SCHEDULE_ZIP = "schedule/next.zip"
REALTIME_FEEDS = ("vehicle_positions", "trip_updates", "alerts")


def realtime(feed: str, form: str = "pb") -> str:
    return f"realtime/{feed}.{form}"


def path_of(name: str) -> Path:
    return Path(settings.PUBLISHED_DIR, name)


def lock(name: str, *, reentrant: bool = False) -> FileLock:
    """A lock between processes, released when its holder dies. A thread may take a reentrant one again."""
    return FileLock(path_of(f"locks/{name}"), is_singleton=reentrant)


@contextmanager
def replacing(name: str, modified_at: float | None = None) -> Iterator[BinaryIO]:
    """Give a file to write, which takes the published one's place only if the block succeeds."""
    target = path_of(name)
    target.parent.mkdir(parents=True, exist_ok=True)
    with lock(f".{target.name}.draft"), atomic_file.replacing(target) as draft, draft.open("w+b") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
        if modified_at:
            os.utime(draft, (modified_at, modified_at))


def publish(name: str, content: bytes, modified_at: float | None = None) -> None:
    with replacing(name, modified_at) as file:
        file.write(content)


def modified_at(name: str) -> float | None:
    """A published file's modification time, or None if missing. For a realtime feed, it is its header's time."""
    try:
        return path_of(name).stat().st_mtime
    except FileNotFoundError:
        return None
