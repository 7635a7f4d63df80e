"""The next departures from a stop: the plan's, with the times that the published feeds give them."""

from collections.abc import Collection, Iterator
from datetime import date, datetime
from enum import StrEnum
from itertools import count, islice
from operator import attrgetter
from typing import NamedTuple

from google.transit.gtfs_realtime_pb2 import Alert

from feed.pages import published
from feed.pages.alerts import closing
from feed.plan.instance import TripInstance
from feed.plan.plan import Plan
from feed.timetable.clock import DAY_S, day_start, format_time
from feed.timetable.network import Route
from feed.timetable.trips import Headway, StopCall, TripKey

SHOWN = 12
DAYS_AHEAD = 7
# A departure that is not live stays this long after its time, for the rider who is still waiting for it.
SHOWN_AFTER_S = 60


class DepartureStatus(StrEnum):
    LIVE = "live"
    SCHEDULED = "scheduled"
    HEADWAY = "headway"  # a period of service with no timetable
    CANCELED = "canceled"
    SKIPPED = "skipped"
    ENDS_HERE = "ends_here"  # every later stop is skipped


class Departure(NamedTuple):
    at: float
    status: DepartureStatus
    call: StopCall
    key: TripKey
    scheduled_at: float | None = None
    every_s: int | None = None


class DepartureRow(NamedTuple):
    """A departure as it is shown."""

    status: DepartureStatus
    route: Route
    headsign: str
    stop_id: str
    key: TripKey
    time: datetime
    scheduled_time: datetime | None
    delay_s: int | None
    every_s: int | None


class DepartureBoard:
    def __init__(self, plan: Plan, now: float) -> None:
        self.plan, self.timetable, self.now = plan, plan.timetable, now
        updates, positions = published.latest_build("trip_updates"), published.latest_build("vehicle_positions")
        self.is_live, self._built_at = updates.is_fresh(now), updates.built_at or 0
        self._updates, self._positions = published.updates(updates), published.positions(positions)

    def next_from(self, calls: list[StopCall], alerts: Collection[Alert]) -> list[DepartureRow]:
        boarding = [call for call in calls if call.boards]
        updated = ((call, self.plan.instance(key)) for call in boarding for key in self._updates.get(call.trip.id, ()))
        found = list(filter(None, (self._departure(call, instance) for call, instance in updated if instance)))
        for start in islice(count(self.now - SHOWN_AFTER_S, DAY_S), DAYS_AHEAD):
            found += filter(None, self._planned(boarding, start, start + DAY_S))
            if any(each.at < start + DAY_S for each in found):
                break
        soonest = islice(_one_per_headway(sorted(found, key=attrgetter("at"))), SHOWN)
        return [self._row(departure, alerts) for departure in soonest]

    def _planned(self, calls: list[StopCall], start: float, end: float) -> Iterator[Departure | None]:
        """The departures of a period on which TripUpdates is silent."""
        for day in self.timetable.days_between(start, end):
            for call in (call for call in calls if self.timetable.runs_on(call.trip, day)):
                trip, origin = call.trip, day_start(day, self.timetable.zone) + _offset_s(call)
                for each in trip.headways if trip.unscheduled else ():
                    if origin + each.end_s > max(start, self.now) and origin + each.start_s < end:
                        yield self._period(call, day, each, max(origin + each.start_s, self.now))
                for start_s in () if trip.unscheduled else trip.starts_s():
                    if start <= origin + start_s < end:
                        instance = self.plan.instance_on(trip, day, start_s)
                        if instance.key not in self._updates.get(trip.id, ()):
                            yield self._departure(call, instance)

    def _period(self, call: StopCall, day: date, headway: Headway, at: float) -> Departure:
        """A period of service, judged by a bus leaving in its last second, which no single start's change touches."""
        last = self.plan.instance_on(call.trip, day, headway.end_s - 1)
        status = _as_changed(call, last, at) or DepartureStatus.HEADWAY
        key = last.key._replace(start_time=format_time(headway.start_s))
        return Departure(at, status, call, key, every_s=headway.every_s)

    def _departure(self, call: StopCall, instance: TripInstance) -> Departure | None:
        """An instance's departure, or None if it has left, or has neither a timetable nor a prediction."""
        update, sequence = self._updates.get(call.trip.id, {}).get(instance.key), call.trip.timing.sequences[call.at]
        onward = update.stop_time_update[published.place_of(update, sequence) :] if update else []
        here = onward[0] if onward and onward[0].stop_sequence == sequence else None
        scheduled_at = None if call.trip.unscheduled else instance.starts_at + _offset_s(call)
        if here and here.departure.time and self.is_live:
            at = here.departure.time
            status = _as_changed(call, instance, at) or DepartureStatus.LIVE
            return Departure(at, status, call, instance.key, scheduled_at) if at >= self._built_at else None
        if scheduled_at is None or scheduled_at < self.now - SHOWN_AFTER_S:
            return None
        if here and here.schedule_relationship == here.SKIPPED and self.is_live and not instance.cancelled:
            return Departure(scheduled_at, DepartureStatus.SKIPPED, call, instance.key, scheduled_at)
        if (not here and any(each.departure.time for each in onward)) or self._has_left(call, instance.key):
            return None
        status = _as_changed(call, instance, scheduled_at) or DepartureStatus.SCHEDULED
        return Departure(scheduled_at, status, call, instance.key, scheduled_at)

    def _has_left(self, call: StopCall, key: TripKey) -> bool:
        position = self._positions.get(key)
        return bool(position and position.current_stop_sequence > call.trip.timing.sequences[call.at])

    def _row(self, departure: Departure, alerts: Collection[Alert]) -> DepartureRow:
        at, status, call, key, scheduled_at, every_s = departure
        named = key._replace(start_time="") if status is DepartureStatus.HEADWAY else key  # it stands for many starts
        if status in (DepartureStatus.SCHEDULED, DepartureStatus.HEADWAY) and (
            closed := closing(alerts, call, named, at, self.timetable)
        ):
            status = DepartureStatus.SKIPPED if closed.stop_id else DepartureStatus.CANCELED
        return DepartureRow(
            status,
            self.timetable.routes[call.trip.route_id],
            call.trip.destination,
            call.stop.id,
            key,
            datetime.fromtimestamp(round(at), self.timetable.zone),
            datetime.fromtimestamp(round(scheduled_at), self.timetable.zone) if scheduled_at else None,
            round(at - scheduled_at) if scheduled_at and status is DepartureStatus.LIVE else None,
            every_s,
        )


def _offset_s(call: StopCall) -> float:
    return call.trip.timing.departures_s.item(call.at)


def _as_changed(call: StopCall, instance: TripInstance, at: float) -> DepartureStatus | None:
    """What the plan makes of a call by a bus that leaves at that moment, or None if it runs as usual."""
    if instance.cancelled:
        return DepartureStatus.CANCELED
    if not instance.serves(call.at, at, at):
        return DepartureStatus.SKIPPED
    departures_s, started_at = call.trip.timing.departures_s, at - _offset_s(call)
    onward = ((index, started_at + departures_s.item(index)) for index in range(call.at + 1, len(departures_s)))
    return None if any(instance.serves(index, due, due) for index, due in onward) else DepartureStatus.ENDS_HERE


def _one_per_headway(departures: list[Departure]) -> Iterator[Departure]:
    """Keep only the present or the next of each line's periods of service."""
    seen = set()
    for each in departures:
        line = each.call.trip.route_id, each.call.trip.destination
        if each.every_s is None:
            yield each
        elif line not in seen:
            seen.add(line)
            yield each
