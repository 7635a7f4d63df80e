"""A service day's trips, each with how it stands."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from django.db.models import Q, TextChoices
from django.utils.translation import pgettext_lazy

from feed.plan.instance import TripInstance
from feed.plan.plan import Plan
from feed.timetable import names
from feed.timetable.clock import format_date, parse_date, parse_time
from feed.timetable.trips import TripKey
from realtime_engine import redis_client
from realtime_engine.fleet import tracks
from realtime_engine.runs.models import IS_OPEN, Run
from realtime_engine.tracking.lifecycle import OPEN, UNDER_WAY, OpenRun, State
from realtime_engine.tracking.progress import Progress
from realtime_engine.tracking.silence import is_fresh
from schedule_engine.scoring.punctuality import LATE_S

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
    plan: Plan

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
            "route": self.plan.timetable.routes[trip.route_id],
            "destination": trip.destination,
            "leaves": names.clock(self.instance.departs_at, self.plan.timetable),
            "status": self.status,
            "tone": TONES.get(self.status, ""),
            "run": self.run,
            "ends_short": self.instance.ends_short,
            "is_open": self.is_open,
            "delay_min": None if self.delay_s is None else round(self.delay_s / 60),
        }


def of_day(plan: Plan, day: date, now: float) -> list[TripRow]:
    """A day's rows. Today's also hold what is left of yesterday, and the first trips of tomorrow once they are near."""
    instances, wanted = plan.instances_of_day(day), Q()
    if day == plan.timetable.date_at(now):
        instances, wanted = instances + plan.instances_between(now, now + SOON_S), IS_OPEN
    by_key = {instance.key: instance for instance in instances}
    own = format_date(day)
    others = [key for key in by_key if key.start_date != own]
    wanted |= Q(start_date=own) | Q(
        start_date__in={key.start_date for key in others}, trip_id__in={key.trip_id for key in others}
    )
    runs = _latest_runs(plan, wanted)
    for instance, _ in runs.values():
        if instance.trip.unscheduled and (nominal := _nominal_key(instance, plan)) not in runs:
            by_key.pop(nominal, None)
        by_key[instance.key] = instance
    rows = _rows(by_key.values(), {key: run for key, (_, run) in runs.items()}, plan, now)
    return sorted(rows, key=lambda row: row.instance.starts_at)


def of_trip(plan: Plan, instance: TripInstance, now: float) -> TripRow:
    runs = _latest_runs(plan, Q(trip_id=instance.key.trip_id, start_date=instance.key.start_date))
    return _rows([instance], {key: run for key, (_, run) in runs.items()}, plan, now)[0]


def _latest_runs(plan: Plan, wanted: Q) -> dict[TripKey, tuple[TripInstance, OpenRun]]:
    runs = sorted(Run.objects.filter(wanted).exclude(state=State.CANCELLED).for_core(), key=lambda run: run.id)
    return {instance.key: (instance, run) for run in runs if (instance := plan.instance(run.key))}


def _nominal_key(instance: TripInstance, plan: Plan) -> TripKey:
    """The nominal start that a run on a headway with no timetable stands for: the nearest to its own."""
    start_s = parse_time(instance.key.start_time)
    nearest_s = min(instance.trip.starts_s(), key=lambda each: abs(each - start_s))
    return plan.instance_on(instance.trip, parse_date(instance.key.start_date), nearest_s).key


def _rows(instances: Iterable[TripInstance], runs: dict[TripKey, OpenRun], plan: Plan, now: float) -> list[TripRow]:
    remembered = {}
    with redis_client.if_reachable() as redis:
        remembered = tracks.load(redis, [run.vehicle_id for run in runs.values() if run.state in OPEN])
    rows = []
    for instance in instances:
        run = runs.get(instance.key)
        track = remembered.get(run.vehicle_id) if run and run.state in OPEN else None
        progress = track.progress_of(run) if run and track and is_fresh(track, now) else None
        status = _status(instance, run, progress, now)
        delay_s = progress.delay_s if progress and status in (TripStatus.RUNNING, TripStatus.LATE) else None
        rows.append(TripRow(instance, status, run, delay_s, plan))
    return rows


def _status(instance: TripInstance, run: OpenRun | None, heard: Progress | None, now: float) -> TripStatus:
    if run and run.state not in OPEN:
        return TripStatus.FINISHED
    if instance.cancelled:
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
