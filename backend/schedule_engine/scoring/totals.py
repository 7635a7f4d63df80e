"""The daily totals. Each arrival is added once, since the totals and the cursor move in one transaction."""

import time
from collections.abc import Sequence
from typing import Any

from django.db import connection, transaction

from feed.timetable.clock import format_date
from realtime_engine.runs.models import Arrival
from schedule_engine.learning.arrivals import PAGE_ROWS, SETTLES_S
from schedule_engine.scoring import accuracy, punctuality
from schedule_engine.scoring.models import Punctuality, Score, ScoringCursor

TURN_S = 10


def catch_up(now: float) -> None:
    deadline = time.monotonic() + TURN_S
    while _score_page(now) and time.monotonic() < deadline:
        pass


def recount_punctuality() -> None:
    """Recount each day that has had additions, since a bus that was still at its stop has left by now."""
    for day in list(Punctuality.objects.exclude(additions=0).values_list("day", flat=True).distinct()):
        calls = Arrival.objects.filter(run__start_date=format_date(day))
        counted = ScoringCursor.objects.get().arrival_id
        rows = punctuality.count(calls.filter(id__lte=counted))
        with transaction.atomic():
            # A big day takes a while, and is not counted under the lock: the cursor may have moved on.
            counted_now = ScoringCursor.objects.select_for_update().get().arrival_id
            Punctuality.objects.filter(day=day).delete()
            _add(Punctuality, [(*row[:-1], 0) for row in rows])
            _add(Punctuality, punctuality.count(calls.filter(id__gt=counted, id__lte=counted_now)))


def _score_page(now: float) -> bool:
    """Score the next page of arrivals; False if none is ready."""
    counted = ScoringCursor.objects.get_or_create(id=1)[0].arrival_id
    waiting = Arrival.objects.filter(id__gt=counted).order_by("id").values_list("id", "recorded_at")[:PAGE_ROWS]
    # Every id below that of a settled row was given out earlier, so has been committed.
    last = max((arrival_id for arrival_id, recorded_at in waiting if recorded_at <= now - SETTLES_S), default=None)
    if last is None:
        return False
    page = Arrival.objects.filter(id__gt=counted, id__lte=last)
    scores, calls = accuracy.score(page), punctuality.count(page)
    with transaction.atomic():
        if ScoringCursor.objects.filter(arrival_id=counted).update(arrival_id=last):
            _add(Score, scores)
            _add(Punctuality, calls)
    return True


def _add(model: type[Score | Punctuality], rows: Sequence[tuple[Any, ...]]) -> None:
    """Add rows of the model's KEY and COUNTS to those stored, which the ORM's upsert cannot do."""
    table, columns = model._meta.db_table, [*model.KEY, *model.COUNTS]
    sums = ", ".join(f"{name} = {table}.{name} + excluded.{name}" for name in model.COUNTS)
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join(['%s'] * len(columns))})"
            f" ON CONFLICT ({', '.join(model.KEY)}) DO UPDATE SET {sums}",
            rows,
        )
