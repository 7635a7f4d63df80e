"""The stored changes that still matter."""

from datetime import UTC, date, datetime, timedelta

from django.db.models import Q, QuerySet

from feed.changes.models import STANDING, Cancellation, ShortTurn, StopClosure
from feed.changes.rules import Changes
from feed.changes.rules.cancelled_trip import CancelledTrips
from feed.changes.rules.horizon import CANCELLATIONS_AHEAD_DAYS, LINGER_S
from feed.timetable.timetable import Timetable

LONGEST_SERVICE_DAY = timedelta(days=3)  # a long-distance trip may still be under way on its third day


def earliest_day(timetable: Timetable, now: float) -> date:
    return timetable.date_at(now) - LONGEST_SERVICE_DAY


def cancellations(timetable: Timetable, now: float) -> QuerySet[Cancellation]:
    return Cancellation.objects.filter(STANDING, start_date__gte=earliest_day(timetable, now))


def closures(now: float) -> QuerySet[StopClosure]:
    return StopClosure.objects.filter(STANDING, Q(end=None) | Q(end__gte=datetime.fromtimestamp(now - LINGER_S, UTC)))


def short_turns(timetable: Timetable, now: float) -> QuerySet[ShortTurn]:
    return ShortTurn.objects.filter(STANDING, start_date__gte=earliest_day(timetable, now)).select_related("run")


def cancelled_trips(timetable: Timetable, now: float) -> CancelledTrips:
    last_day = timetable.date_at(now) + timedelta(CANCELLATIONS_AHEAD_DAYS)
    return CancelledTrips(each.for_core() for each in cancellations(timetable, now).filter(start_date__lte=last_day))


def changes(timetable: Timetable, now: float) -> Changes:
    return Changes(
        cancelled_trips(timetable, now),
        [closure.for_core() for closure in closures(now)],
        [cut for turn in short_turns(timetable, now) if (cut := turn.for_core(timetable))],
    )
