"""One process's copy of the travel times: it loads a checkpoint, then learns from the arrivals recorded since.

It stores nothing that it learns, so any number of processes can follow at once, and a feed waits for no writer.
"""

from uuid import UUID
from zoneinfo import ZoneInfo

from schedule_engine.learning import arrivals, checkpoints
from schedule_engine.prediction.travel_times import TravelTimes

BEHIND_S = 300  # when the checkpoint is this far ahead, loading it is quicker than reading on


class Follower:
    def __init__(self) -> None:
        self._travel_times = TravelTimes()
        self._lineage: UUID | None = None
        self._settled_until = 0.0

    def travel_times(self, zone: ZoneInfo, now: float) -> TravelTimes:
        """Learn from the next page of arrivals, and return the travel times. A backlog takes several calls."""
        head = checkpoints.current()
        if head.lineage != self._lineage or self._settled_until + BEHIND_S < head.settled_until <= now:
            self._travel_times, self._lineage = TravelTimes(), None  # so that two are never in memory
            self._travel_times, head = checkpoints.load()
            self._lineage, self._settled_until = head.lineage, head.settled_until
        page = arrivals.read(self._settled_until, now)
        for visit in page.visits:
            self._travel_times.learn(visit, zone)
        self._settled_until = page.settled_until
        return self._travel_times
