"""One schedule version, and the questions asked of it."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cached_property
from operator import attrgetter
from zoneinfo import ZoneInfo

from feed.timetable.calendar import Service
from feed.timetable.clock import DAY_S, day_start, format_date, format_time, parse_date, parse_time
from feed.timetable.network import Route, Stop
from feed.timetable.trips import Trip, TripInstance, TripKey

# An instance of another service day than today's counts as current when it is this close to now.
NEIGHBOURING_DAY_S = 4 * 3600
DAYS_REMEMBERED = 8
KEYS_REMEMBERED = 50_000

_starts_at = attrgetter("starts_at")


@dataclass(eq=False)
class Timetable:
    zone: ZoneInfo
    stops: dict[str, Stop]
    routes: dict[str, Route]
    services: dict[str, Service]
    trips: dict[str, Trip]  # those that can be tracked
    agencies: dict[str, str]  # names by id
    feed_version: str = ""
    _days: dict[date, list[TripInstance]] = field(default_factory=dict, repr=False)
    _named: dict[TripKey, TripInstance] = field(default_factory=dict, repr=False)

    def date_at(self, moment: float) -> date:
        return datetime.fromtimestamp(moment, self.zone).date()

    def runs_on(self, trip: Trip, day: date) -> bool:
        return self.services[trip.service_id].runs_on(day)

    def instance(self, key: TripKey) -> TripInstance | None:
        """The instance that a stored key names, or None where this version does not run it.

        A trip that is not on a headway is found even if this version has moved its start.
        """
        if known := self._named.get(key):
            return known
        trip, day = self.trips.get(key.trip_id), parse_date(key.start_date)
        if trip is None or not self.runs_on(trip, day):
            return None
        start_s = parse_time(key.start_time) if trip.headways else trip.start_s
        if trip.headways and not trip.unscheduled and start_s not in trip.starts_s():
            return None
        if len(self._named) >= KEYS_REMEMBERED:
            self._named.clear()
        return self._named.setdefault(key, self.instance_on(trip, day, start_s))

    def instance_on(self, trip: Trip, day: date, start_s: int) -> TripInstance:
        """On a headway, `start_s` is the first departure, as in frequencies.txt. Otherwise it is the first arrival."""
        key = TripKey(trip.id, format_date(day), format_time(start_s))
        wait_s = int(trip.timing.given_departures_s[0]) if trip.headways else 0
        return TripInstance(key, trip, day_start(day, self.zone) + start_s - wait_s)

    def nearest_instance(self, trip: Trip, now: float, day: date | None = None) -> TripInstance | None:
        """The instance that a vehicle signing on now must mean. An unscheduled one starts now."""
        today = self.date_at(now)
        days = [day] if day else self._days_between(now - NEIGHBOURING_DAY_S, now + NEIGHBOURING_DAY_S)
        current = [
            (instance, each)
            for each in days
            if self.runs_on(trip, each)
            for instance in (self.instance_on(trip, each, start_s) for start_s in trip.starts_s())
            if day or each == today or max(instance.starts_at - now, now - instance.ends_at) < NEIGHBOURING_DAY_S
        ]
        if not current:
            return None
        nearest, its_day = min(current, key=lambda pair: abs(pair[0].departs_at - now))
        if trip.unscheduled:
            # Late in the evening, tomorrow's first departure may be nearer than today's last, which still holds.
            clocks_s = {each: now - day_start(each, self.zone) for each in days if self.runs_on(trip, each)}
            in_service = (each for each, clock_s in clocks_s.items() if trip.keeps_a_headway_at(clock_s))
            its_day = next(in_service, its_day)
            return self.instance_on(trip, its_day, max(int(now) - day_start(its_day, self.zone), 0))
        return nearest

    def instances_of_day(self, day: date) -> list[TripInstance]:
        """A service day's instances, by start."""
        if (instances := self._days.get(day)) is None:
            running = (trip for trip in self.trips.values() if self.runs_on(trip, day))
            instances = [self.instance_on(trip, day, start_s) for trip in running for start_s in trip.starts_s()]
            instances.sort(key=_starts_at)
            if len(self._days) >= DAYS_REMEMBERED:
                self._days.clear()
            self._days[day] = instances
        return instances

    def instances_between(self, start: float, end: float) -> list[TripInstance]:
        """The instances that are due to be under way at some moment of a period."""
        found = []
        for day in self._days_between(start, end):
            instances = self.instances_of_day(day)
            first = bisect_left(instances, start - self._longest_trip_s, key=_starts_at)
            started = instances[first : bisect_right(instances, end, key=_starts_at)]
            found += [instance for instance in started if instance.ends_at >= start]
        return found

    def following(self, instance: TripInstance) -> TripInstance | None:
        """The next instance of the same block on the same service day."""
        trip, day = instance.trip, parse_date(instance.key.start_date)
        if not trip.block_id or trip.headways:
            return None
        block = self.blocks[trip.block_id]
        later = block[bisect_right(block, trip.start_s, key=attrgetter("start_s")) :]
        after = next((each for each in later if not each.headways and self.runs_on(each, day)), None)
        return self.instance_on(after, day, after.start_s) if after else None

    @cached_property
    def blocks(self) -> dict[str, list[Trip]]:
        """Each block's trips, of every service, by start."""
        blocks = defaultdict(list)
        for trip in sorted(self.trips.values(), key=attrgetter("start_s")):
            if trip.block_id:
                blocks[trip.block_id].append(trip)
        return dict(blocks)

    @cached_property
    def _longest_trip_s(self) -> float:
        return max((float(trip.timing.given_arrivals_s[-1]) for trip in self.trips.values()), default=0)

    @cached_property
    def _latest_end_s(self) -> float:
        ends_s = (max(trip.starts_s()) + trip.timing.given_arrivals_s[-1] for trip in self.trips.values())
        return float(max(ends_s, default=0))

    def _days_between(self, start: float, end: float) -> list[date]:
        """The service days that may have a trip in a period. An hour's margin allows for clock changes."""
        first = self.date_at(start - max(self._latest_end_s + 3600 - DAY_S, 0))
        return [first + timedelta(days) for days in range((self.date_at(end + 3600) - first).days + 1)]
