"""A trip that ends before its last stop, because it turns short or was interrupted."""

from msgspec import Struct
from msgspec.structs import replace

from feed.plan.instance import TripInstance
from feed.plan.plan import LINGER_S, Plan
from feed.timetable.timetable import Timetable
from feed.timetable.trips import Trip, TripKey


class ShortenedTrip(Struct, frozen=True):
    key: TripKey
    stop_id: str  # the last that it serves
    stop_sequence: int

    def trips(self, timetable: Timetable) -> list[Trip]:
        return timetable.trips_named(self.key.trip_id)

    def apply(self, instance: TripInstance) -> TripInstance:
        index = instance.trip.index_of(self.stop_id, self.stop_sequence) if instance.is_named_by(self.key) else None
        return instance if index is None else replace(instance, last_index=min(index, instance.last_index))

    def announced(self, plan: Plan, now: float) -> list[TripInstance]:
        return [each] if (each := plan.instance(self.key)) and each.ends_at + LINGER_S >= now else []
