"""The next departures from a stop: the timetable's, with what the published feeds say of them."""

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from enum import StrEnum
from itertools import count, islice
from operator import attrgetter
from typing import NamedTuple

from google.transit.gtfs_realtime_pb2 import Alert, TripDescriptor, TripUpdate

from feed.pages import published
from feed.pages.alerts import closing
from feed.pages.stops import StopCall
from feed.timetable.clock import DAY_S, day_start
from feed.timetable.network import Route
from feed.timetable.timetable import Timetable
from feed.timetable.trips import TripInstance, TripKey

SHOWN = 12
DAYS_AHEAD = 7
# A departure that is not live stays this long after its time, for the rider who is still waiting for it.
LINGER_S = 60
SKIPPED = TripUpdate.StopTimeUpdate.SKIPPED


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


class Board:
    def __init__(self, timetable: Timetable, now: float) -> None:
        self.timetable, self.now = timetable, now
        updates, positions = published.latest_build("trip_updates"), published.latest_build("vehicle_positions")
        self.is_live, self._built_at = updates.is_fresh(now), updates.built_at or 0
        self._updates, self._positions = published.updates(updates), published.positions(positions)

    def next_from(self, calls: list[StopCall], alerts: Collection[Alert]) -> list[DepartureRow]:
        boarding = [call for call in calls if call.boards]
        found = [departure for call in boarding for departure in self._updated(call)]
        for start in islice(count(self.now - LINGER_S, DAY_S), DAYS_AHEAD):
            found += self._planned(boarding, start, start + DAY_S)
            if any(each.at < start + DAY_S for each in found):
                break
        soonest = islice(_one_per_headway(sorted(found, key=attrgetter("at"))), SHOWN)
        return [self._row(departure, alerts) for departure in soonest]

    def _planned(self, calls: list[StopCall], start: float, end: float) -> Iterator[Departure]:
        """Those of a period on which TripUpdates is silent."""
        timetable = self.timetable
        latest_s = max((max(call.trip.starts_s()) + _offset_s(call) for call in calls), default=0)
        first, last = timetable.date_at(start - latest_s - 3600), timetable.date_at(end + 3600)
        for day in (first + timedelta(days) for days in range((last - first).days + 1)):
            running = {
                name for name in {call.trip.service_id for call in calls} if timetable.services[name].runs_on(day)
            }
            for call in (call for call in calls if call.trip.service_id in running):
                trip, origin = call.trip, day_start(day, timetable.zone) + _offset_s(call)
                if trip.unscheduled:
                    for each in trip.headways:
                        if origin + each.end_s > max(start, self.now) and origin + each.start_s < end:
                            key, at = timetable.instance_on(trip, day, each.start_s).key, origin + each.start_s
                            yield Departure(max(at, self.now), DepartureStatus.HEADWAY, call, key, every_s=each.every_s)
                    continue
                for start_s in (start_s for start_s in trip.starts_s() if start <= origin + start_s < end):
                    key = timetable.instance_on(trip, day, start_s).key
                    if key not in self._updates.get(trip.id, ()) and not self._has_left(call, key):
                        yield Departure(origin + start_s, DepartureStatus.SCHEDULED, call, key, origin + start_s)

    def _updated(self, call: StopCall) -> Iterator[Departure]:
        for key, update in self._updates.get(call.trip.id, {}).items():
            instance = self.timetable.instance(key)
            if instance and (departure := self._as_updated(call, instance, update)):
                yield departure

    def _as_updated(self, call: StopCall, instance: TripInstance, update: TripUpdate) -> Departure | None:
        scheduled_at = None if call.trip.unscheduled else instance.starts_at + _offset_s(call)
        status, predicted_at = _verdict(call, update)
        if status is DepartureStatus.LIVE and self.is_live:
            is_ahead = predicted_at >= self._built_at
            return Departure(predicted_at, status, call, instance.key, scheduled_at) if is_ahead else None
        if status is None or scheduled_at is None:
            return None
        at = scheduled_at if status is DepartureStatus.LIVE else predicted_at or scheduled_at
        status = DepartureStatus.SCHEDULED if status is DepartureStatus.LIVE else status
        if at < self.now - LINGER_S or (status is DepartureStatus.SCHEDULED and self._has_left(call, instance.key)):
            return None
        return Departure(at, status, call, instance.key, scheduled_at)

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


def _verdict(call: StopCall, update: TripUpdate) -> tuple[DepartureStatus | None, int]:
    """What an update says of one call, with its predicted time or 0. None means that the bus is past it."""
    if update.trip.schedule_relationship == TripDescriptor.CANCELED:
        return DepartureStatus.CANCELED, 0
    sequences, stops = call.trip.timing.sequences, update.stop_time_update
    place = published.place_of(update, sequences[call.at])
    if place == len(stops) or stops[place].stop_sequence != sequences[call.at]:
        return None if any(each.departure.time for each in stops[place:]) else DepartureStatus.SCHEDULED, 0
    here, onward = stops[place], stops[place + 1 :]
    if here.schedule_relationship == SKIPPED:
        return DepartureStatus.SKIPPED, 0
    if len(onward) == len(sequences) - call.at - 1 and all(each.schedule_relationship == SKIPPED for each in onward):
        return DepartureStatus.ENDS_HERE, here.departure.time
    return DepartureStatus.LIVE if here.departure.time else DepartureStatus.SCHEDULED, here.departure.time


def _one_per_headway(departures: list[Departure]) -> Iterator[Departure]:
    """Of a line's periods of service, only the present or the next one."""
    seen = set()
    for each in departures:
        line = each.call.trip.route_id, each.call.trip.destination
        if each.status is not DepartureStatus.HEADWAY:
            yield each
        elif line not in seen:
            seen.add(line)
            yield each
