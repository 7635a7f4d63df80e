"""A stop that is closed for a period, to one route or to all. Closing a station closes its platforms."""

import math
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from feed.plan.instance import ClosedCall, TripInstance
from feed.plan.plan import LINGER_S, Plan
from feed.timetable.clock import DAY_S
from feed.timetable.timetable import Timetable
from feed.timetable.trips import Trip

ANNOUNCED_AHEAD_S = DAY_S


class ClosedStop(Struct, frozen=True):
    stop_id: str
    route_id: str = ""
    start: float = -math.inf
    end: float = math.inf

    def trips(self, timetable: Timetable) -> list[Trip]:
        calling = {call.trip.id: call.trip for call in timetable.calls_at(self.stop_id)}
        return [trip for trip in calling.values() if self.route_id in ("", trip.route_id)]

    def apply(self, instance: TripInstance) -> TripInstance:
        """The instance keeps the period, since whether a call falls in it depends on when the vehicle comes."""
        here = (at for at, stop in enumerate(instance.trip.pattern.stops) if self.stop_id in (stop.id, stop.parent_id))
        closed = tuple(ClosedCall(at, self.start, self.end) for at in here)
        return replace(instance, closed_calls=instance.closed_calls + closed)

    def announced(self, plan: Plan, now: float) -> Iterator[TripInstance]:
        start, end = max(self.start, now - LINGER_S), min(self.end, now + ANNOUNCED_AHEAD_S)
        for day in plan.timetable.days_between(start, end) if start <= end else ():
            instances = plan.instances_of(self.trips(plan.timetable), day)
            yield from (each for each in instances if each.starts_at <= end and each.ends_at >= start)
