"""The folder that a replay writes."""

from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from schedule_engine.encoding.feeds import FeedName
from schedule_engine.replay.playback import Snapshot

FEEDS = get_args(FeedName)


def write_snapshots(snapshots: Iterable[Snapshot], folder: Path) -> int:
    """Write snapshots in place of any earlier replay's, and say how many there were."""
    for name in FEEDS:
        (folder / name).mkdir(parents=True, exist_ok=True)
        for earlier in (folder / name).glob("*.pb"):
            if earlier.stem.isdigit():
                earlier.unlink()
    count = 0
    for moment, *feeds in snapshots:
        for name, feed in zip(FEEDS, feeds, strict=True):
            (folder / name / f"{moment}.pb").write_bytes(feed.SerializeToString(deterministic=True))
        count += 1
    return count
