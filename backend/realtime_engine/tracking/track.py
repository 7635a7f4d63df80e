"""What tracking remembers about one vehicle."""

from msgspec import Struct

from realtime_engine.tracking.fix import Fix
from realtime_engine.tracking.lifecycle import OpenRun
from realtime_engine.tracking.progress import Progress

GAPS_KEPT = 5


class Track(Struct, frozen=True, array_like=True):
    fix: Fix | None = None  # the last one taken, even if it was a jump
    gaps_s: tuple[float, ...] = ()  # between the latest fixes
    progress: Progress | None = None

    @property
    def interval_s(self) -> float:
        """How often the tracker usually reports; 0 until that is known."""
        return sorted(self.gaps_s)[(len(self.gaps_s) - 1) // 2] if self.gaps_s else 0.0

    def progress_of(self, run: OpenRun) -> Progress | None:
        return self.progress if self.progress and self.progress.run_id == run.id else None

    def gaps_after(self, fix: Fix) -> tuple[float, ...]:
        return (*self.gaps_s[1 - GAPS_KEPT :], fix.timestamp - self.fix.timestamp) if self.fix else ()
