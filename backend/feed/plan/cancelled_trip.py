"""A trip that is cancelled: alone, or with its block, its route or all of its service day."""

from collections.abc import Iterable
from datetime import date, timedelta

from msgspec import Struct
from msgspec.structs import replace

from feed.plan.instance import TripInstance
from feed.plan.plan import LINGER_S, Plan
from feed.timetable.clock import format_date
from feed.timetable.timetable import Timetable
from feed.timetable.trips import Trip, TripKey

ANNOUNCED_AHEAD_DAYS = 7


class CancelledTrip(Struct, frozen=True):
    """Cancels one trip or, of a block, a route or the whole day, those trips that were not yet over."""

    day: date
    made_at: float
    trip_id: str = ""
    start_time: str = ""
    block_id: str = ""
    route_id: str = ""

    @property
    def key(self) -> TripKey:
        return TripKey(self.trip_id, format_date(self.day), self.start_time)

    def trips(self, timetable: Timetable) -> list[Trip]:
        if self.trip_id:
            return timetable.trips_named(self.trip_id)
        trips: Iterable[Trip] = timetable.trips.values()
        if self.block_id:
            trips = timetable.blocks.get(self.block_id, ())
        elif self.route_id:
            trips = timetable.trips_by_route.get(self.route_id, ())
        return [trip for trip in trips if timetable.runs_on(trip, self.day)]

    def apply(self, instance: TripInstance) -> TripInstance:
        return replace(instance, cancelled=True) if self._covers(instance) else instance

    def announced(self, plan: Plan, now: float) -> list[TripInstance]:
        first, today = plan.timetable.days_between(now - LINGER_S, now)[0], plan.timetable.date_at(now)
        near = first <= self.day <= today + timedelta(ANNOUNCED_AHEAD_DAYS)
        return [each for each in self.instances(plan) if each.ends_at + LINGER_S >= now] if near else []

    def instances(self, plan: Plan) -> list[TripInstance]:
        if self.trip_id:
            return list(filter(None, [plan.instance(self.key)]))
        return list(filter(self._covers, plan.instances_of(self.trips(plan.timetable), self.day)))

    def _covers(self, instance: TripInstance) -> bool:
        if self.trip_id:
            return instance.is_named_by(self.key)
        return instance.key.start_date == format_date(self.day) and self.made_at <= instance.ends_at
