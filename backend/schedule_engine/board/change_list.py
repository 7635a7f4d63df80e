"""The changes in force, as the board lists them."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.utils.translation import gettext as _

from feed.alerts.checks import unknown_ids
from feed.changes import in_force, wording
from feed.changes.models import AnyChange, Cancellation, ShortTurn, StopClosure
from feed.changes.rules.cancelled_trip import CancelledTrips
from feed.changes.rules.horizon import LINGER_S
from feed.timetable.clock import format_date
from feed.timetable.timetable import Timetable
from feed.timetable.trips import TripInstance

KINDS: dict[str, type[AnyChange]] = {"cancellation": Cancellation, "stopclosure": StopClosure, "shortturn": ShortTurn}


@dataclass(frozen=True)
class Listed:
    change: AnyChange
    kind: str
    headline: str
    problem: str


def in_force_now(timetable: Timetable, now: float) -> list[Listed]:
    """Those of today and later, and of an earlier service day while it has trips out."""
    today = timetable.date_at(now)
    under_way = [
        each for each in timetable.instances_between(now - LINGER_S, now) if each.key.start_date < format_date(today)
    ]
    current = [each for each in _dated(timetable, now) if each.start_date >= today or _touches(each, under_way)]
    closures = [each for each in in_force.closures(now) if each.for_core().end > now]
    return _listed([*current, *closures], timetable)


def of_trip(instance: TripInstance, timetable: Timetable, now: float) -> list[Listed]:
    return _listed([each for each in _dated(timetable, now) if _touches(each, [instance])], timetable)


def _dated(timetable: Timetable, now: float) -> list[Cancellation | ShortTurn]:
    return [*in_force.cancellations(timetable, now), *in_force.short_turns(timetable, now)]


def _touches(change: Cancellation | ShortTurn, instances: list[TripInstance]) -> bool:
    if isinstance(change, ShortTurn):
        return any(instance.key == change.key for instance in instances)
    return any(map(CancelledTrips([change.for_core()]).covers, instances))


def _listed(changes: Iterable[AnyChange], timetable: Timetable) -> list[Listed]:
    return [
        Listed(change, type(change).__name__.lower(), _headline(change, timetable), _problem(change, timetable))
        for change in sorted(changes, key=lambda each: each.made_at, reverse=True)
    ]


def _headline(change: AnyChange, timetable: Timetable) -> str:
    """Riders are never told a block's name, but dispatchers go by it."""
    headline = wording.headline(change, timetable)
    if isinstance(change, Cancellation) and change.block_id:
        return _("%(headline)s: block %(block)s") % {"headline": headline, "block": change.block_id}
    return headline


def _problem(change: AnyChange, timetable: Timetable) -> str:
    return " ".join(unknown_ids(change.ids(), timetable).values())
