"""The trips that a driver is offered, on the driver's page or in an app."""

from datetime import date

from feed.plan.errors import require_known
from feed.plan.instance import TripInstance
from feed.plan.plan import Plan

BEHIND_S = 3600  # a trip is still current this long after it should have ended,
AHEAD_S = 3 * 3600  # and from this long before it starts


def trips_to_offer(plan: Plan, route_id: str, now: float, day: date | None = None) -> list[TripInstance]:
    """A route's trips that are not cancelled, by departure: a service day's, or else today's and those near now."""
    require_known(plan.timetable, route_id=route_id)
    trips, own = plan.timetable.trips_by_route.get(route_id, ()), day or plan.timetable.date_at(now)
    offered = [
        instance
        for each in ([day] if day else plan.timetable.days_between(now - BEHIND_S, now + AHEAD_S))
        for instance in plan.instances_of(trips, each)
        if not instance.cancelled and (each == own or is_near(instance, now))
    ]
    return sorted(offered, key=lambda instance: instance.departs_at)


def is_near(instance: TripInstance, now: float) -> bool:
    return instance.starts_at - AHEAD_S <= now <= instance.ends_at + BEHIND_S
