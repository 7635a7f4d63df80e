"""Opens runs and moves them from state to state.

The API, the stale scan and the position task all move runs, so each move is a compare-and-set in SQL.
"""

from collections.abc import Mapping
from datetime import UTC, datetime

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from msgspec.structs import replace

from feed.changes.alert_text import Author
from feed.plan.instance import TripInstance
from realtime_engine.runs import mirror, outbox, short_turns
from realtime_engine.runs.models import Run, Transition
from realtime_engine.tracking.lifecycle import ENDED_SHORT, OPEN, Event, OpenRun, Origin, State, next_state

INITIALIZE = (Event.VALIDATE, Event.INITIALIZE)
CONFIRM = (*INITIALIZE, Event.CONFIRMED)
REJECT = (Event.REJECTED,)


def create(
    vehicle_id: str,
    instance: TripInstance,
    origin: Origin,
    events: tuple[Event, ...],
    now: float,
    *,
    reason: str = "",
    operator: User | None = None,
    actor: str = "",
    whole_block: bool = False,
) -> OpenRun | None:
    """Request a run and take it through its first events. None if its vehicle, operator or trip has an open run."""
    moment, state, steps = datetime.fromtimestamp(now, UTC), State.REQUESTED, []
    for event in events:
        if (target := next_state(state, event)) is None:
            raise ValueError(f"{event} cannot follow {state}")
        steps.append(Transition(event=event, from_state=state, to_state=target, timestamp=moment, actor=actor))
        state = target
    stored = Run(vehicle_id=vehicle_id, operator=operator, route_id=instance.trip.route_id, **instance.key._asdict())
    stored.state, stored.origin, stored.reason, stored.whole_block = state, origin, reason, whole_block
    stored.opened_at, stored.ended_at = moment, None if state in OPEN else moment
    try:
        with transaction.atomic():
            stored.save()
            for step in steps:
                step.run = stored
            Transition.objects.bulk_create(steps)
            if state is State.CONFIRMED:
                short_turns.resume(stored.for_core(), actor)
    except IntegrityError:
        return None
    return _after_commit(stored.for_core())


def move(
    run: OpenRun,
    event: Event,
    now: float,
    *,
    actor: str = "",
    details: Mapping[str, object] | None = None,
    ended_by: Author | None = None,
) -> OpenRun | None:
    """Give the run in its new state. None if the event is forbidden, or the run is no longer in the state given.

    `ended_by` is whoever ends the run short of where the plan has it end.
    """
    if (target := next_state(run.state, event)) is None:
        return None
    moment = datetime.fromtimestamp(now, UTC)
    with transaction.atomic():
        unmoved = Run.objects.filter(id=run.id, state=run.state)
        if not unmoved.update(state=target, ended_at=None if target in OPEN else moment):
            return None
        step = Transition(run_id=run.id, event=event, from_state=run.state, to_state=target, timestamp=moment)
        step.actor, step.details = actor, details or {}
        step.save()
        if target is State.CONFIRMED:
            short_turns.resume(run, actor)
        elif target in ENDED_SHORT:
            short_turns.record_end(run, ended_by)
    return _after_commit(replace(run, state=target))


def _after_commit(run: OpenRun) -> OpenRun:
    transaction.on_commit(lambda: mirror.update(run))
    transaction.on_commit(outbox.wake)
    return run
