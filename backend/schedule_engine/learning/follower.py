"""One process's copy of the knowledge: a checkpoint, and the arrivals recorded since.

It stores nothing that it learns, so any number of processes can follow at once, and a feed waits for no writer.
"""

from uuid import UUID
from zoneinfo import ZoneInfo

from schedule_engine.learning import arrivals, store
from schedule_engine.prediction.travel_times import TravelTimes

BEHIND_S = 300  # when the checkpoint is this far ahead, loading it is quicker than reading on


class Follower:
    def __init__(self) -> None:
        self._knowledge = TravelTimes()
        self._lineage: UUID | None = None
        self._settled_until = 0.0

    def knowledge(self, zone: ZoneInfo, now: float) -> TravelTimes:
        """Up to date, unless more than a page of arrivals is waiting: the next calls then go on from there."""
        head = store.checkpoint()
        if head.lineage != self._lineage or self._settled_until + BEHIND_S < head.settled_until <= now:
            self._knowledge, self._lineage = TravelTimes(), None  # so that two are never in memory
            self._knowledge, head = store.load()
            self._lineage, self._settled_until = head.lineage, head.settled_until
        page = arrivals.read(self._settled_until, now)
        for visit in page.visits:
            self._knowledge.learn(visit, zone)
        self._settled_until = page.settled_until
        return self._knowledge
