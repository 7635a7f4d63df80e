"""The stored changes that still matter, and the plan that each process makes of them."""

import time
from datetime import date
from functools import lru_cache
from uuid import UUID

from feed.changes.models import KINDS, STANDING, Change, Revision
from feed.plan.plan import Plan
from feed.schedule import active
from feed.timetable.timetable import Timetable


def current_plan() -> Plan | None:
    """The plan, for two small queries, or None with no schedule. It is the same object until something changes."""
    return plan_of(timetable) if (timetable := active.timetable()) else None


def required_plan() -> Plan:
    return plan_of(active.required_timetable())


def standing_since(day: date) -> list[Change]:
    """The changes that bear on a service day or a later one and have not been undone, newest first."""
    changes = [change for kind in KINDS.values() for change in kind._default_manager.filter(STANDING, kind.since(day))]
    return sorted(changes, key=lambda change: change.made_at, reverse=True)


def current_changes(plan: Plan, now: float) -> list[Change]:
    return [change for change in standing_since(plan.timetable.earliest_day(now)) if change.is_current(plan, now)]


def changes_left_behind() -> list[str]:
    """A sentence for each current change that has no effect on the active schedule."""
    if (plan := current_plan()) is None:
        return []
    problems = ((change, change.problem(plan)) for change in current_changes(plan, time.time()))
    return [f"Not carried over: {change} ({change.headline(plan)}). {why}" for change, why in problems if why]


def plan_of(timetable: Timetable) -> Plan:
    # The revision is read first, so that a change that comes in between is at worst loaded twice.
    revision = Revision.objects.values_list("token", flat=True).first()
    return _load(timetable, revision, timetable.earliest_day(time.time()))


@lru_cache(maxsize=1)
def _load(timetable: Timetable, revision: UUID | None, since: date) -> Plan:
    return Plan(timetable, [change.rule() for change in standing_since(since) if not change.lost_digest])
