"""The plan, which answers every question about trip instances."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from operator import attrgetter
from typing import Protocol
from weakref import WeakKeyDictionary

from feed.plan.errors import RefusedError, gettext_noop, require_known
from feed.plan.instance import TripInstance
from feed.timetable.clock import YEARS, day_start, format_date, format_time, parse_date, parse_time
from feed.timetable.timetable import Timetable
from feed.timetable.trips import Trip, TripKey

LINGER_S = 1800  # a change stays announced this long after its time, for a rider who takes the bus to be late
NEIGHBOURING_DAY_S = 4 * 3600  # an instance of another service day counts as current when it is this close to now
DAYS_REMEMBERED = 8
KEYS_REMEMBERED = 50_000

_starts_at = attrgetter("starts_at")
_printed_days: WeakKeyDictionary[Timetable, dict[date, list[TripInstance]]] = WeakKeyDictionary()


class Rule(Protocol):
    """What a service change does to the plan. Each kind is a module of this package."""

    def trips(self, timetable: Timetable) -> Iterable[Trip]:
        """The trips that it may touch. The plan asks it about no others."""

    def apply(self, instance: TripInstance) -> TripInstance:
        """The instance as changed, or as it was if the change is not about it."""

    def announced(self, plan: "Plan", now: float) -> Iterable[TripInstance]:
        """The instances for which TripUpdates should carry the change now, although they may have no vehicle."""


class Plan:
    """A timetable with changes applied. Its geometry and its days are the timetable's, so a new plan is cheap."""

    def __init__(self, timetable: Timetable, rules: Iterable[Rule] = ()) -> None:
        self.timetable, self._rules = timetable, list(rules)
        self._named: dict[TripKey, TripInstance] = {}
        self._rules_by_trip: dict[str, list[Rule]] = defaultdict(list)
        for rule in self._rules:
            for trip in rule.trips(timetable):
                self._rules_by_trip[trip.id].append(rule)

    def resolve(self, trip_id: str, day: date | None, start_time: str = "", now: float | None = None) -> TripInstance:
        """Find the instance that is meant, or raise RefusedError. Given `now`, what is left out is the nearest."""
        require_known(self.timetable, trip_id=trip_id)
        trip, facts = self.timetable.trips[trip_id], {"trip": trip_id, "date": day, "time": start_time}
        if day and not (day.year in YEARS and self.timetable.runs_on(trip, day)):
            raise RefusedError({"start_date": gettext_noop("Trip %(trip)s does not run on %(date)s.")}, **facts)
        if day and (start_time or not trip.headways):
            start_s = trip.start_s
        elif now is None:
            message = gettext_noop("Trip %(trip)s runs on a headway: say which start is meant.")
            raise RefusedError({"start_time": message}, **facts)
        else:
            day, start_s = self._nearest_start(trip, day, now)
        start_s = parse_time(start_time) if start_time else start_s
        if not trip.unscheduled and start_s not in trip.starts_s():
            raise RefusedError({"start_time": gettext_noop("Trip %(trip)s does not start at %(time)s.")}, **facts)
        return self.instance_on(trip, day, start_s)

    def instance(self, key: TripKey, now: float | None = None) -> TripInstance | None:
        """Resolve a stored or reported key, or give None. Its start time counts only on a headway."""
        if known := self._named.get(key):
            return known
        if (trip := self.timetable.trips.get(key.trip_id)) is None:
            return None
        try:
            day = parse_date(key.start_date) if key.start_date else None
            found = self.resolve(trip.id, day, key.start_time if trip.headways else "", now)
        except (RefusedError, ValueError):
            return None
        return self._remember(key, found) if now is None else found

    def instance_on(self, trip: Trip, day: date, start_s: int) -> TripInstance:
        """On a headway, `start_s` is the first departure, as in frequencies.txt. Otherwise it is the first arrival."""
        return self._changed(self._printed(trip, day, start_s))

    def instances_of(self, trips: Iterable[Trip], day: date) -> Iterator[TripInstance]:
        """These trips' instances on a service day."""
        return map(self._changed, self._printed_of(trips, day))

    def instances_of_day(self, day: date) -> list[TripInstance]:
        """A service day's instances, cancelled ones too, by start."""
        return list(map(self._changed, self._printed_day(day)))

    def instances_between(self, start: float, end: float) -> list[TripInstance]:
        """The instances that are due to be under way at some moment of a period, cancelled ones too."""
        found = []
        for instances in map(self._printed_day, self.timetable.days_between(start, end)):
            first = bisect_left(instances, start - self.timetable.longest_trip_s, key=_starts_at)
            started = instances[first : bisect_right(instances, end, key=_starts_at)]
            found += [self._changed(instance) for instance in started if instance.ends_at >= start]
        return found

    def rest_of_block(self, instance: TripInstance) -> Iterator[TripInstance]:
        """The later instances of the same block and service day, cancelled ones too."""
        block = () if instance.trip.headways else self.timetable.blocks.get(instance.trip.block_id, ())
        later = block[bisect_right(block, instance.trip.start_s, key=attrgetter("start_s")) :]
        return self.instances_of((each for each in later if not each.headways), parse_date(instance.key.start_date))

    def following(self, instance: TripInstance) -> TripInstance | None:
        """The block's next instance that is not cancelled."""
        return next((each for each in self.rest_of_block(instance) if not each.cancelled), None)

    def rules_of(self, instance: TripInstance) -> list[Rule]:
        """The rules that do something to an instance."""
        printed = self._printed(instance.trip, parse_date(instance.key.start_date), parse_time(instance.key.start_time))
        return [rule for rule in self._rules_by_trip.get(instance.trip.id, ()) if rule.apply(printed) is not printed]

    def announced(self, now: float) -> Iterator[TripInstance]:
        """The changed instances that riders should hear of now. One may come more than once."""
        return (instance for rule in self._rules for instance in rule.announced(self, now))

    def _nearest_start(self, trip: Trip, day: date | None, now: float) -> tuple[date, int]:
        """The service day and the start that a vehicle signing on now must mean. An unscheduled trip starts now."""
        timetable, today = self.timetable, self.timetable.date_at(now)
        days = [day] if day else timetable.days_between(now - NEIGHBOURING_DAY_S, now + NEIGHBOURING_DAY_S)
        clocks_s = {each: now - day_start(each, timetable.zone) for each in days if timetable.runs_on(trip, each)}
        current = [
            (abs(instance.departs_at - now), each, parse_time(instance.key.start_time))
            for each in clocks_s
            for instance in self._printed_of([trip], each)
            if each in (day, today) or max(instance.starts_at - now, now - instance.ends_at) < NEIGHBOURING_DAY_S
        ]
        if not current:
            raise RefusedError({"trip_id": gettext_noop("Trip %(trip)s has no service today.")}, trip=trip.id)
        _, day, start_s = min(current)
        if trip.unscheduled:
            # Late in the evening, tomorrow's first departure may be nearer than today's last, which still holds.
            day = next((each for each, clock_s in clocks_s.items() if trip.keeps_a_headway_at(clock_s)), day)
            start_s = max(int(clocks_s[day]), 0)
        return day, start_s

    def _printed(self, trip: Trip, day: date, start_s: int) -> TripInstance:
        key = TripKey(trip.id, format_date(day), format_time(start_s))
        wait_s = int(trip.timing.given_departures_s[0]) if trip.headways else 0
        starts_at = day_start(day, self.timetable.zone) + start_s - wait_s
        return TripInstance(key, trip, starts_at, len(trip.pattern.stops) - 1)

    def _printed_of(self, trips: Iterable[Trip], day: date) -> Iterator[TripInstance]:
        running = (trip for trip in trips if self.timetable.runs_on(trip, day))
        return (self._printed(trip, day, start_s) for trip in running for start_s in trip.starts_s())

    def _printed_day(self, day: date) -> list[TripInstance]:
        days = _printed_days.setdefault(self.timetable, {})
        if (instances := days.get(day)) is None:
            if len(days) >= DAYS_REMEMBERED:
                days.clear()
            instances = days[day] = sorted(self._printed_of(self.timetable.trips.values(), day), key=_starts_at)
        return instances

    def _changed(self, instance: TripInstance) -> TripInstance:
        if (rules := self._rules_by_trip.get(instance.trip.id)) is None:
            return instance
        if known := self._named.get(instance.key):
            return known
        for rule in rules:
            instance = rule.apply(instance)
        return self._remember(instance.key, instance.at_times({}))

    def _remember(self, key: TripKey, instance: TripInstance) -> TripInstance:
        if len(self._named) >= KEYS_REMEMBERED:
            self._named.clear()
        return self._named.setdefault(key, instance)
