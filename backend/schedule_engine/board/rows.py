"""A service day's trips, each with how it stands."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from django.db.models import Q, TextChoices
from django.utils.translation import pgettext_lazy

from feed.changes import in_force
from feed.changes.rules.cancelled_trip import CancelledTrips
from feed.timetable import names
from feed.timetable.clock import format_date, parse_date, parse_time
from feed.timetable.timetable import Timetable
from feed.timetable.trips import TripInstance, TripKey
from realtime_engine import redis_client
from realtime_engine.fleet import tracks
from realtime_engine.runs.models import IS_OPEN, Run
from realtime_engine.tracking.lifecycle import OPEN, UNDER_WAY, OpenRun, State
from realtime_engine.tracking.progress import Progress
from realtime_engine.tracking.silence import is_fresh

LATE_S = 300
DUE_S = 300  # from this long before it leaves, a trip should have a vehicle
SOON_S = 3600


class TripStatus(TextChoices):
    RUNNING = "running", pgettext_lazy("trip", "Running")
    LATE = "late", pgettext_lazy("trip", "Late")
    SILENT = "silent", pgettext_lazy("trip", "Silent")
    NO_VEHICLE = "no-vehicle", pgettext_lazy("trip", "No vehicle")
    UPCOMING = "upcoming", pgettext_lazy("trip", "Upcoming")
    FINISHED = "finished", pgettext_lazy("trip", "Finished")
    CANCELLED = "cancelled", pgettext_lazy("trip", "Cancelled")
    UNTRACKED = "untracked", pgettext_lazy("trip", "Not tracked")


TONES = {TripStatus.RUNNING: "good", TripStatus.LATE: "warn", TripStatus.SILENT: "bad", TripStatus.NO_VEHICLE: "info"}


@dataclass(frozen=True, slots=True)
class TripRow:
    instance: TripInstance
    status: TripStatus
    run: OpenRun | None  # the latest, which may have ended
    delay_s: float | None
    timetable: Timetable

    @property
    def is_open(self) -> bool:
        return self.run is not None and self.run.state in OPEN

    def is_current(self, now: float) -> bool:
        due = self.instance.departs_at - SOON_S <= now <= self.instance.ends_at
        return self.is_open or (due and self.status is not TripStatus.FINISHED)

    def shown(self) -> dict[str, object]:
        trip = self.instance.trip
        return {
            "key": self.instance.key,
            "trip": trip,
            "route": self.timetable.routes[trip.route_id],
            "destination": trip.destination,
            "leaves": names.clock(self.instance.departs_at, self.timetable),
            "status": self.status,
            "tone": TONES.get(self.status, ""),
            "run": self.run,
            "is_open": self.is_open,
            "delay_min": None if self.delay_s is None else round(self.delay_s / 60),
        }


def of_day(timetable: Timetable, day: date, now: float) -> list[TripRow]:
    """Today's also hold what is left of yesterday, and the first trips of tomorrow once they are near."""
    instances, wanted = timetable.instances_of_day(day), Q()
    if day == timetable.date_at(now):
        instances, wanted = instances + timetable.instances_between(now, now + SOON_S), IS_OPEN
    by_key = {instance.key: instance for instance in instances}
    own = format_date(day)
    others = [key for key in by_key if key.start_date != own]
    wanted |= Q(start_date=own) | Q(
        start_date__in={key.start_date for key in others}, trip_id__in={key.trip_id for key in others}
    )
    runs = _latest_runs(timetable, wanted)
    for instance, _ in runs.values():
        if instance.trip.unscheduled and (nominal := _nominal_key(instance, timetable)) not in runs:
            by_key.pop(nominal, None)
        by_key[instance.key] = instance
    rows = _rows(by_key.values(), {key: run for key, (_, run) in runs.items()}, timetable, now)
    return sorted(rows, key=lambda row: row.instance.starts_at)


def of_trip(timetable: Timetable, instance: TripInstance, now: float) -> TripRow:
    runs = _latest_runs(timetable, Q(trip_id=instance.key.trip_id, start_date=instance.key.start_date))
    return _rows([instance], {key: run for key, (_, run) in runs.items()}, timetable, now)[0]


def _latest_runs(timetable: Timetable, wanted: Q) -> dict[TripKey, tuple[TripInstance, OpenRun]]:
    runs = sorted(Run.objects.filter(wanted).exclude(state=State.CANCELLED).for_core(), key=lambda run: run.id)
    return {instance.key: (instance, run) for run in runs if (instance := timetable.instance(run.key))}


def _nominal_key(instance: TripInstance, timetable: Timetable) -> TripKey:
    """A run on a loose headway starts when it likes, and stands for the nearest of the nominal starts."""
    start_s = parse_time(instance.key.start_time)
    nearest_s = min(instance.trip.starts_s(), key=lambda each: abs(each - start_s))
    return timetable.instance_on(instance.trip, parse_date(instance.key.start_date), nearest_s).key


def _rows(
    instances: Iterable[TripInstance], runs: dict[TripKey, OpenRun], timetable: Timetable, now: float
) -> list[TripRow]:
    cancelled = CancelledTrips(each.for_core() for each in in_force.cancellations(timetable, now))
    remembered = {}
    with redis_client.if_reachable() as redis:
        remembered = tracks.load(redis, [run.vehicle_id for run in runs.values() if run.state in OPEN])
    rows = []
    for instance in instances:
        run = runs.get(instance.key)
        track = remembered.get(run.vehicle_id) if run and run.state in OPEN else None
        progress = track.progress_of(run) if run and track and is_fresh(track, now) else None
        status = _status(instance, run, progress, bool(cancelled) and cancelled.covers(instance), now)
        delay_s = progress.delay_s if progress and status in (TripStatus.RUNNING, TripStatus.LATE) else None
        rows.append(TripRow(instance, status, run, delay_s, timetable))
    return rows


def _status(
    instance: TripInstance, run: OpenRun | None, heard: Progress | None, cancelled: bool, now: float
) -> TripStatus:
    if run and run.state not in OPEN:
        return TripStatus.FINISHED
    if cancelled:
        return TripStatus.CANCELLED
    if run is None:
        if now > instance.ends_at:
            return TripStatus.UNTRACKED
        return TripStatus.NO_VEHICLE if now >= instance.departs_at - DUE_S else TripStatus.UPCOMING
    if run.state not in UNDER_WAY and now < instance.departs_at:
        return TripStatus.UPCOMING
    if heard is None or run.state is State.NO_SIGNAL:
        return TripStatus.SILENT
    return TripStatus.LATE if (heard.delay_s or 0) >= LATE_S else TripStatus.RUNNING
