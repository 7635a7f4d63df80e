"""Reads the stored arrivals as a log, a page at a time."""

from operator import attrgetter
from typing import NamedTuple

from realtime_engine.runs.models import Arrival
from realtime_engine.telemetry.batches import LEASE_S
from realtime_engine.tracking.visits import Visit

# A row is stamped before it is committed. A batch that outlasts its lease is written again, with a new stamp.
SETTLES_S = 3 * LEASE_S
PAGE_ROWS = 20_000


class Page(NamedTuple):
    visits: list[Visit]
    settled_until: float  # where the next page starts: it repeats the last minute, in which a row may still appear
    is_last: bool


def read(settled_until: float, now: float) -> Page:
    settled_now = now - SETTLES_S
    stamped = Arrival.objects.filter(recorded_at__gt=min(settled_until, settled_now))  # the clock may have gone back
    settled = stamped.filter(recorded_at__lte=settled_now).order_by("recorded_at")
    full_at = settled.values_list("recorded_at", flat=True)[PAGE_ROWS:].first()
    # `now` is a header time, which is rounded down to the second.
    rows = stamped.filter(recorded_at__lte=full_at or now + SETTLES_S).values_list(*Visit.__struct_fields__)
    visits = sorted((Visit(*row) for row in rows), key=attrgetter("arrived_at", "run_id", "stop_sequence"))
    return Page(visits, full_at or settled_now, is_last=not full_at)


def start_of_latest(count: int) -> float:
    """Return the moment from which to read, to get about the latest `count` arrivals."""
    return Arrival.objects.order_by("-recorded_at").values_list("recorded_at", flat=True)[count:].first() or 0.0
