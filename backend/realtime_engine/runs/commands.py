"""What is done to runs from outside tracking: signing on, and sending an event."""

import time
from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext_noop

from feed.changes.alert_text import Author
from feed.changes.in_force import current_plan
from feed.plan.errors import RefusedError
from feed.plan.instance import TripInstance
from feed.plan.plan import Plan
from realtime_engine.fleet import tracks
from realtime_engine.pipeline.whole_block import carry_on
from realtime_engine.runs import transitions
from realtime_engine.runs.models import Run, Transition
from realtime_engine.runs.store import SqlRunStore
from realtime_engine.tracking.lifecycle import UNDER_WAY, Event, OpenRun, Origin, next_state
from realtime_engine.tracking.trip_end import ending_event

# After these, a whole block goes on. A dead tracker may come back for the next trip.
VEHICLE_GOES_ON = {Event.COMPLETED, Event.SHORT_TURNED, Event.TRACKING_EXPIRED}


class RunInTheWayError(RefusedError):
    """The vehicle, the trip or the operator already has a run."""


def sign_on(
    plan: Plan,
    vehicle_id: str,
    instance: TripInstance,
    now: float,
    *,
    by: User,
    operator: User | None = None,
    confirmed: bool = False,
    reassign: bool = False,
    whole_block: bool = False,
) -> OpenRun:
    """Open a run. It displaces runs that Databús chose, and with `reassign` those that people chose too.

    With `whole_block`, each later trip of the block opens as the one before it ends.
    """
    require_running(instance)
    if whole_block and not instance.trip.block_id:
        raise RefusedError({"whole_block": "Trip %(trip)s belongs to no block."}, trip=instance.trip.id)
    rivals = Q(vehicle=vehicle_id) | Q(**instance.key._asdict()) | (Q(operator=operator) if operator else Q())
    events, name = transitions.CONFIRM if confirmed else transitions.INITIALIZE, by.get_username()
    with transaction.atomic():
        for rival in Run.objects.open().filter(rivals).select_for_update(no_key=True).for_core():
            event = ending_event(rival, tracks.latest(rival.vehicle_id), plan)
            if event is Event.SHORT_TURNED and rival.key == instance.key:
                event = Event.REASSIGNED  # the order to turn passes to the new run
            finishing = event is Event.COMPLETED and rival.key != instance.key
            if not (reassign or finishing or rival.origin is not Origin.PERSON):
                raise _in_the_way(rival, vehicle_id, instance)
            transitions.move(rival, event, now, actor=name)
        details: dict[str, Any] = {"reason": f"Chosen by {name}.", "operator": operator, "whole_block": whole_block}
        if (run := transitions.create(vehicle_id, instance, Origin.PERSON, events, now, actor=name, **details)) is None:
            raise RunInTheWayError({"vehicle_id": "Another run has just taken this vehicle, operator or trip."})
    return run


def require_running(instance: TripInstance) -> None:
    if instance.cancelled:
        message = gettext_noop("Trip %(trip)s is cancelled, so no vehicle can be put on it.")
        raise RefusedError({"trip_id": message}, trip=instance.trip.id)


def apply(
    run_id: int, event: Event, by: Author, *, details: Mapping[str, object] | None = None, ends_block: bool = False
) -> bool:
    """Apply an event to a run in whatever state it is. One that has been applied before succeeds, and does nothing."""
    while (run := Run.objects.get(id=run_id).for_core()) and next_state(run.state, event):
        plan = current_plan()
        if event is Event.CONFIRMED and plan and (instance := plan.instance(run.key)):
            require_running(instance)
        with transaction.atomic():
            if moved := transitions.move(run, event, now := time.time(), actor=by.name, details=details, ended_by=by):
                goes_on = run.whole_block and not ends_block and event in VEHICLE_GOES_ON and run.state in UNDER_WAY
                if goes_on and plan:
                    carry_on(moved, None, now, plan, SqlRunStore([run.vehicle_id]))
                return True
    return Transition.objects.filter(run_id=run_id, event=event).exists()


def end(run_id: int, by: str) -> bool:
    """End a run, and its block, on a person's word, by the event that suits its state."""
    events = Event.REJECTED, Event.CANCEL, Event.COMPLETED
    return any(apply(run_id, event, Author(by), ends_block=True) for event in events)


def _in_the_way(rival: OpenRun, vehicle_id: str, instance: TripInstance) -> RunInTheWayError:
    if rival.vehicle_id == vehicle_id:
        message = {"vehicle_id": "Vehicle %(vehicle)s is already on run %(run)s, trip %(trip)s."}
    elif rival.key == instance.key:
        message = {"trip_id": "Vehicle %(vehicle)s already has this trip, on run %(run)s."}
    else:
        message = {"operator_id": "The operator is already on run %(run)s."}
    return RunInTheWayError(message, vehicle=rival.vehicle_id, run=rival.id, trip=rival.key.trip_id)
