"""Atomic file replacement: a reader gets the old content or the new, never a part. Plain Python."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path, draft_name: str = "") -> Iterator[Path]:
    """Give a draft's path to write to. The draft replaces `path` if the block succeeds, and is removed if not.

    The default name is always the same, so a killed writer's draft is reused, and concurrent writers need a lock.
    """
    draft = path.parent / (draft_name or f".{path.name}.draft")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_private(path: Path, text: str) -> None:
    """Replace a file with text that only its owner can read."""
    with replacing(path) as draft:
        draft.touch(mode=0o600)
        draft.write_text(text, encoding="utf-8")
