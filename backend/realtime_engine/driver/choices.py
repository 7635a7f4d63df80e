"""The trips on offer, as the driver's page shows them."""

from datetime import datetime
from typing import NamedTuple
from urllib.parse import urlencode

from feed.plan.instance import TripInstance
from feed.plan.plan import Plan
from feed.timetable.network import Route
from feed.timetable.timetable import Timetable
from feed.timetable.trips import TripKey
from realtime_engine.runs.models import Run
from realtime_engine.runs.offers import is_near, trips_to_offer
from realtime_engine.tracking.lifecycle import Origin, State


class Choice(NamedTuple):
    route: Route
    headsign: str
    first_stop: str
    departs: datetime | None  # None where it keeps no timetable
    query: str  # what names it, and the vehicle, to the page that confirms it
    taken_by: str = ""


def describe(instance: TripInstance, vehicle_id: str, timetable: Timetable) -> Choice:
    trip = instance.trip
    return Choice(
        timetable.routes[trip.route_id],
        trip.destination,
        trip.pattern.stops[0].name,
        None if trip.unscheduled else datetime.fromtimestamp(instance.departs_at, timetable.zone),
        urlencode({"vehicle": vehicle_id, **_as_offered(instance)._asdict()}),
    )


def on_route(route_id: str, vehicle_id: str, plan: Plan, now: float) -> list[Choice]:
    """The offers near now, by departure. A trip that keeps no timetable is offered once."""
    taken = {run.key: run.vehicle_id for run in Run.objects.open().filter(route_id=route_id, origin=Origin.PERSON)}
    near = (each for each in trips_to_offer(plan, route_id, now) if is_near(each, now))
    keys = dict.fromkeys(_as_offered(each) for each in near)
    running = (each for each in (plan.instance(key, now) for key in keys) if each and not each.cancelled)
    return [describe(each, vehicle_id, plan.timetable)._replace(taken_by=taken.get(each.key, "")) for each in running]


def after(run: Run, plan: Plan) -> dict[str, Choice]:
    """What may follow a run that has ended: the block's next trip, and the same one again if it was cut short."""
    if (instance := plan.instance(run.key)) is None:
        return {}
    may_repeat = not instance.cancelled and (instance.trip.unscheduled or run.state != State.COMPLETED)
    offers = {"next": plan.following(instance), "again": instance if may_repeat else None}
    return {name: describe(each, run.vehicle_id, plan.timetable) for name, each in offers.items() if each}


def _as_offered(instance: TripInstance) -> TripKey:
    """The key of an offer. A trip that keeps no timetable has no date or time, since it starts when confirmed."""
    return TripKey(instance.trip.id, "", "") if instance.trip.unscheduled else instance.key
