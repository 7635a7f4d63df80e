"""On-time performance: each call of a timetabled trip is early, on time or late."""

from django.db.models import Count, F, Q, QuerySet, Value
from django.db.models.functions import Coalesce, Greatest

from feed.timetable.clock import parse_date
from realtime_engine.runs.models import Arrival

EARLY_S = 60
LATE_S = 300

# A bus is early only if it leaves early, so with no departure, as at a last stop, it can only be on time or late.
_DELAY_S = Coalesce(
    F("departed_at") - F("scheduled_departure"), Greatest(F("arrived_at") - F("scheduled_arrival"), Value(0.0))
)


def count(arrivals: QuerySet[Arrival]) -> list[tuple[object, ...]]:
    """Count the calls among these arrivals, as rows of Punctuality's KEY and COUNTS."""
    calls = arrivals.exclude(scheduled_arrival=None).alias(delay_s=_DELAY_S)
    rows = calls.values_list("run__start_date", "route_id").annotate(
        early=Count("id", filter=Q(delay_s__lt=-EARLY_S)),
        on_time=Count("id", filter=Q(delay_s__range=(-EARLY_S, LATE_S))),
        late=Count("id", filter=Q(delay_s__gt=LATE_S)),
    )
    return [(parse_date(start_date), *rest, 1) for start_date, *rest in rows]
