"""The knowledge in SQL. Stretches and their checkpoint change together, so a kill never counts an arrival twice."""

import logging
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager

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


def checkpoint() -> Checkpoint:
    start = {"settled_until": lambda: arrivals.start_of_latest(RELEARNT_ARRIVALS)}
    return Checkpoint.objects.defer("runs").get_or_create(id=1, defaults=start)[0]


def load() -> tuple[TravelTimes, Checkpoint]:
    """All of it, as of one checkpoint, even if another is stored meanwhile."""
    while True:
        knowledge, head, loaded = TravelTimes(), checkpoint(), 0
        with _afresh_if_unreadable(head):
            while latest := Checkpoint.objects.filter(lineage=head.lineage).first():
                if latest.revision == loaded:
                    _read_runs(knowledge, latest.runs)
                    return knowledge, latest
                _read_stretches(knowledge, LearntStretch.objects.filter(revision__gt=loaded))
                loaded = latest.revision


def load_stops(head: Checkpoint, stop_ids: Collection[str]) -> TravelTimes | None:
    """Enough to learn from visits to those stops. None if learning has to start afresh."""
    knowledge, wanted = TravelTimes(), [NETWORK[1], *stop_ids]
    with _afresh_if_unreadable(head):
        _read_runs(knowledge, Checkpoint.objects.values_list("runs", flat=True).first() or b"")
        for start in range(0, len(wanted), ROWS_AT_ONCE):
            _read_stretches(knowledge, LearntStretch.objects.filter(stop_id__in=wanted[start : start + ROWS_AT_ONCE]))
        return knowledge
    return None


def save(knowledge: TravelTimes, after: Checkpoint, settled_until: float) -> None:
    """Store what has changed since a checkpoint, unless another writer has moved on from it first."""
    revision = after.revision + 1
    rows = [
        LearntStretch(
            checkpoint=after,
            previous_stop_id=key[0],
            stop_id=key[1],
            packed=zlib.compress(msgspec.msgpack.encode(knowledge.dump([key])[key]), 1),
            revision=revision,
            learnt_at=settled_until,
        )
        for key in knowledge.changed
    ]
    recent = {run_id: run for run_id, run in knowledge.runs.items() if run.arrived_at > settled_until - DAY_S}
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


def _read_runs(knowledge: TravelTimes, packed: bytes | memoryview) -> None:
    if packed:
        knowledge.runs = msgspec.msgpack.decode(packed, type=dict[int, RunSoFar])


def _read_stretches(knowledge: TravelTimes, rows: QuerySet[LearntStretch]) -> None:
    for previous_id, stop_id, packed in rows.values_list("previous_stop_id", "stop_id", "packed").iterator():
        knowledge.load({(previous_id, stop_id): msgspec.msgpack.decode(zlib.decompress(packed))})


@contextmanager
def _afresh_if_unreadable(head: Checkpoint) -> Iterator[None]:
    """The arrivals are still there to learn from, so damage here need not stop the feed."""
    try:
        yield
    except (msgspec.DecodeError, zlib.error) as error:
        logger.warning("What was learnt cannot be read (%s), so it is learnt again from the stored arrivals.", error)
        Checkpoint.objects.filter(lineage=head.lineage).delete()
