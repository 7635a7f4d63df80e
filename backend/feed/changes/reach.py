"""What a stored change touches in the active schedule."""

from collections.abc import Iterator

from feed.changes.models import AnyChange, Cancellation, ShortTurn, StopClosure
from feed.changes.rules.cancelled_trip import CancelledTrips
from feed.timetable.timetable import Timetable
from feed.timetable.trips import Trip, TripInstance


def instances(change: Cancellation | ShortTurn, timetable: Timetable) -> list[TripInstance]:
    if isinstance(change, Cancellation):
        return list(CancelledTrips([change.for_core()]).instances(timetable))
    return [cut.instance] if (cut := change.for_core(timetable)) else []


def trips(change: AnyChange, timetable: Timetable) -> Iterator[Trip]:
    if not isinstance(change, StopClosure):
        return (instance.trip for instance in instances(change, timetable))
    on_route = [trip for trip in timetable.trips.values() if change.route_id in ("", trip.route_id)]
    patterns = {trip.pattern for trip in on_route}
    calling = {each for each in patterns if any(change.stop_id in (stop.id, stop.parent_id) for stop in each.stops)}
    return (trip for trip in on_route if trip.pattern in calling)
