"""Makes and undoes changes, for the API, the board and the runs alike. What the plan forbids raises RefusedError."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime
from functools import partial
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext_noop

from feed.alerts.models import Alert
from feed.changes.alert_text import Author, write_alert
from feed.changes.in_force import current_changes, plan_of
from feed.changes.models import STANDING, Cancellation, Change, Revision, ShortTurn, StopClosure
from feed.plan.errors import RefusedError, require_known
from feed.plan.handover import Handover
from feed.plan.instance import TripInstance
from feed.plan.plan import Plan
from feed.publishing import files, rebuilds
from feed.schedule import active
from feed.timetable.clock import parse_date
from feed.timetable.timetable import Timetable


@contextmanager
def revising(timetable: Timetable | None = None) -> Iterator[Plan]:
    """Let the block alter the stored changes, one such block at a time, and then have every part see the new plan."""
    with transaction.atomic():
        Revision.objects.select_for_update().get_or_create(pk=1)
        plan = plan_of(timetable or active.required_timetable())
        _new_revision()  # so that a plan read inside the block is not cached as the old one
        yield plan
        _new_revision()
        _withhold_overridden_alerts(plan_of(plan.timetable))
        rebuilds.on_commit(*files.REALTIME_FEEDS)


def cancel(
    author: Author, start_date: date, trip_id: str = "", start_time: str = "", block_id: str = "", route_id: str = ""
) -> Cancellation:
    """Cancel a trip, a block, a route or, with none of them, everything. Asking again gives the one that stands."""
    ids = {"trip_id": trip_id, "block_id": block_id, "route_id": route_id}
    with revising() as plan:
        require_known(plan.timetable, **ids)
        start_time = plan.resolve(trip_id, start_date, start_time).key.start_time if trip_id else ""
        standing = Cancellation.objects.filter(STANDING, lost_digest="")
        if same := standing.filter(start_date=start_date, start_time=start_time, **ids).first():
            return same
        cancellation = Cancellation(start_date=start_date, start_time=start_time, **ids)
        if not cancellation.instances(plan):
            message = gettext_noop("No such trip is left to run on %(date)s.")
            raise RefusedError({"start_date": message}, date=start_date)
        _make(cancellation, plan, author)
    return cancellation


def close_stop(
    author: Author, stop_id: str, route_id: str = "", start: datetime | None = None, end: datetime | None = None
) -> StopClosure:
    """Close a stop, by default from now until it is undone. Asking again gives the closure that stands."""
    with revising() as plan:
        closure = StopClosure(stop_id=stop_id, route_id=route_id, start=start or timezone.now(), end=end)
        require_known(plan.timetable, **closure.ids())
        if route_id and not closure.rule().trips(plan.timetable):
            message = gettext_noop("Route %(route)s does not call at stop %(stop)s.")
            raise RefusedError({"route_id": message}, route=route_id, stop=stop_id)
        if end and end <= closure.start:
            raise RefusedError({"end": gettext_noop("The end must come after the start.")})
        alike = StopClosure.objects.filter(STANDING, **closure.ids(), end=end)
        if same := (alike.filter(start=start) if start else alike.filter(start__lte=closure.start)).first():
            return same
        _make(closure, plan, author)
    return closure


def turn_short(author: Author, instance: TripInstance, index: int, run_id: int | None = None) -> ShortTurn:
    """End a trip at a stop. An order replaces any earlier order; with `run_id`, it records where that run ended."""
    trip, (trip_id, start_date, start_time) = instance.trip, instance.key
    turn = ShortTurn(trip_id=trip_id, start_date=parse_date(start_date), start_time=start_time, run_id=run_id)
    turn.stop_id, turn.stop_sequence = trip.pattern.stops[index].id, trip.timing.sequences[index]
    with revising() as plan:
        orders = ShortTurn.standing_on(instance.key).filter(run_id=None)
        if run_id is None:
            for earlier in orders:
                undo(earlier, author.name)
        elif orders.filter(alert__state=Alert.State.PUBLISHED).exists():  # riders are owed the correction
            author = author._replace(publish_alert=True)
        _make(turn, plan, author)
    return turn


def publish_alert(change: Change, author: Author) -> bool:
    """Give a change its matching alert unless it has one. False if it is undone, or no longer touches any trip."""
    with revising() as plan:
        change.refresh_from_db()
        if not (change.alert_id or change.undone_at):
            _write_alert(change, plan, author)
    return bool(change.alert_id and not change.undone_at)


def undo(change: Change, by: str) -> None:
    """Undo a change, and archive its alert. A run that has ended stays ended."""
    with revising():
        now = timezone.now()
        change.refresh_from_db()
        if type(change)._default_manager.filter(STANDING, pk=change.pk).update(undone_by=by, undone_at=now):
            alert = Alert.objects.filter(pk=change.alert_id or 0)
            alert.update(state=Alert.State.ARCHIVED, edited_by=by, edited_at=now)


def carry_over(handover: Handover, **kwargs: Any) -> None:
    """Have the current changes follow their trips into a new schedule."""
    with revising(handover.new):
        for change in current_changes(Plan(handover.old), time.time()):
            change.carry_over(handover)


def _make(change: Change, plan: Plan, author: Author) -> None:
    change.made_by = author.name
    change.save()
    # TripUpdates cannot cancel a trip that keeps no timetable, nor skip its stops, so only an alert can tell.
    if author.publish_alert or any(trip.unscheduled for trip in change.rule().trips(plan.timetable)):
        _write_alert(change, plan, author)


def _write_alert(change: Change, plan: Plan, author: Author) -> None:
    if scope := change.alert_scope(plan):
        change.alert = write_alert(scope, partial(change.headline, plan), author)
        change.save(update_fields=["alert"])


def _new_revision() -> None:
    Revision.objects.update(token=uuid4())


def _withhold_overridden_alerts(plan: Plan) -> None:
    """Archive a change's alert for as long as another change makes it untrue."""
    changes = [each for each in current_changes(plan, time.time()) if each.alert_id]
    overridden = {each.alert_id for each in changes if each.is_overridden(plan)}
    Alert.objects.published().filter(pk__in=overridden).update(state=Alert.State.ARCHIVED, withheld=True)
    restored = Alert.objects.filter(pk__in={each.alert_id for each in changes} - overridden, withheld=True)
    restored.update(state=Alert.State.PUBLISHED, withheld=False)
