"""Learnt travel times in SQL. Stretches and their checkpoint change together, so no arrival is counted twice."""

import logging
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from zoneinfo import ZoneInfo

import msgspec
from django.db import transaction
from django.db.models import QuerySet

from feed.timetable.clock import DAY_S
from schedule_engine.learning import arrivals
from schedule_engine.learning.models import Checkpoint, LearntStretch
from schedule_engine.prediction.pace_regression import RunSoFar
from schedule_engine.prediction.travel_times import NETWORK, TravelTimes

logger = logging.getLogger(__name__)

RELEARNT_ARRIVALS = 1_000_000
ROWS_AT_ONCE = 500


def current() -> Checkpoint:
    start = {"settled_until": lambda: arrivals.start_of_latest(RELEARNT_ARRIVALS)}
    return Checkpoint.objects.defer("runs").get_or_create(id=1, defaults=start)[0]


def load() -> tuple[TravelTimes, Checkpoint]:
    """Load all the travel times as of one checkpoint, even if another is stored meanwhile."""
    while True:
        travel_times, head, loaded = TravelTimes(), current(), 0
        with _afresh_if_unreadable(head):
            while latest := Checkpoint.objects.filter(lineage=head.lineage).first():
                if latest.revision == loaded:
                    _read_runs(travel_times, latest.runs)
                    return travel_times, latest
                _read_stretches(travel_times, LearntStretch.objects.filter(revision__gt=loaded))
                loaded = latest.revision


def catch_up(zone: ZoneInfo, now: float, budget_s: float) -> bool:
    """Learn from the new arrivals, and store the result; False if the time ran out first."""
    deadline = time.monotonic() + budget_s
    while not _learn_page(zone, now):
        if time.monotonic() > deadline:
            return False
    return True


def _learn_page(zone: ZoneInfo, now: float) -> bool:
    """Learn from the next page of arrivals, reading and writing only their stretches; True if no more are waiting."""
    head = current()
    page = arrivals.read(head.settled_until, now)
    if not page.visits:
        return True
    travel_times, stop_ids = TravelTimes(), [NETWORK[1], *{visit.stop_id for visit in page.visits}]
    with _afresh_if_unreadable(head):
        _read_runs(travel_times, Checkpoint.objects.values_list("runs", flat=True).first() or b"")
        for start in range(0, len(stop_ids), ROWS_AT_ONCE):
            some = stop_ids[start : start + ROWS_AT_ONCE]
            _read_stretches(travel_times, LearntStretch.objects.filter(stop_id__in=some))
        for visit in page.visits:
            travel_times.learn(visit, zone)
        _save(travel_times, head, page.settled_until)
        return page.is_last
    return False


def _save(travel_times: TravelTimes, after: Checkpoint, settled_until: float) -> None:
    """Store what has changed since a checkpoint, unless another writer has moved on from it first."""
    revision = after.revision + 1
    rows = [
        LearntStretch(
            checkpoint=after,
            previous_stop_id=key[0],
            stop_id=key[1],
            packed=zlib.compress(msgspec.msgpack.encode(travel_times.dump([key])[key]), 1),
            revision=revision,
            learnt_at=settled_until,
        )
        for key in travel_times.changed
    ]
    recent = {run_id: run for run_id, run in travel_times.runs.items() if run.arrived_at > settled_until - DAY_S}
    runs = msgspec.msgpack.encode(recent)
    with transaction.atomic():
        unmoved = Checkpoint.objects.filter(lineage=after.lineage, revision=after.revision)
        if unmoved.update(revision=revision, settled_until=settled_until, runs=runs):
            LearntStretch.objects.bulk_create(
                rows,
                batch_size=ROWS_AT_ONCE,
                update_conflicts=True,
                unique_fields=["stop_id", "previous_stop_id"],
                update_fields=["packed", "revision", "learnt_at"],
            )


def _read_runs(travel_times: TravelTimes, packed: bytes | memoryview) -> None:
    if packed:
        travel_times.runs = msgspec.msgpack.decode(packed, type=dict[int, RunSoFar])


def _read_stretches(travel_times: TravelTimes, rows: QuerySet[LearntStretch]) -> None:
    for previous_id, stop_id, packed in rows.values_list("previous_stop_id", "stop_id", "packed").iterator():
        travel_times.load({(previous_id, stop_id): msgspec.msgpack.decode(zlib.decompress(packed))})


@contextmanager
def _afresh_if_unreadable(head: Checkpoint) -> Iterator[None]:
    """Delete a damaged checkpoint, so that learning starts again from the arrivals and the feed goes on."""
    try:
        yield
    except (msgspec.DecodeError, zlib.error) as error:
        logger.warning("What was learnt cannot be read (%s), so it is learnt again from the stored arrivals.", error)
        Checkpoint.objects.filter(lineage=head.lineage).delete()
