"""What the end of one trip says about the next."""

from bisect import bisect_left
from collections.abc import Iterable
from operator import attrgetter

from feed.plan.instance import TripInstance
from feed.plan.plan import Plan
from feed.timetable.trips import TripKey
from realtime_engine.assignment.atlas import atlas_of, departures_around
from realtime_engine.assignment.hypotheses import TERMINAL_M, from_first_stop_m
from realtime_engine.assignment.state import Chance, Search, TripEnd
from realtime_engine.tracking.fix import Fix

TURNAROUND_S = 60.0
# Weights of a next trip, where one for a vehicle with no past has 1.
KEEPS_ITS_BLOCK = 60.0
TAKES_ITS_TURN = 6.0
CARRIES_ON = 3.0  # shared between its own route and the others, by its loyalty
OVERLAPS_THE_LAST = 0.3
STAYS_ON_DUTY = 0.05
CHANGES_ROUTE = 0.5  # between one duty and the next,
NEW_DUTY_S = 5400.0  # which are at least this far apart
LOYALTY_LEARNT = 0.3  # from each trip
LOYALTY_RANGE = 0.3, 0.97

_departs_at = attrgetter("departs_at")


def arrive(search: Search, chances: Iterable[Chance], plan: Plan) -> None:
    """Note that the vehicle has come to the end of one of these trips, the likeliest first."""
    served = [(instance, each.share) for each in chances if (instance := plan.instance(each.key))]
    search.held, search.claim, search.chances, search.asked_at = None, 0, (), 0
    if not served:
        return
    in_block, in_turn, off_duty = [], [], 0.0
    for instance, share in served:
        if following := plan.following(instance):
            in_block.append(Chance(following.key, share))
        elif _ends_a_block(instance, plan):
            off_duty += share
        elif following := _next_in_turn(instance, search.fix, plan):
            in_turn.append(Chance(following.key, share))
    likeliest = served[0][0]
    route_id = likeliest.trip.route_id
    if search.arrival:
        loyalty = search.loyalty + LOYALTY_LEARNT * ((search.arrival.route_id == route_id) - search.loyalty)
        search.loyalty = min(max(loyalty, LOYALTY_RANGE[0]), LOYALTY_RANGE[1])
    due_at = 0 if likeliest.trip.unscheduled else min(instance.ends_at for instance, _ in served)
    search.arrival = TripEnd(search.seen_at, due_at, route_id, tuple(in_block), tuple(in_turn), off_duty)


def expectation(key: TripKey, arrival: TripEnd) -> float:
    """The weight that a trip has for being the one that follows the last."""
    in_block = sum(each.share for each in arrival.in_block if each.key == key)
    return KEEPS_ITS_BLOCK * in_block + TAKES_ITS_TURN * sum(each.share for each in arrival.in_turn if each.key == key)


def habit(instance: TripInstance, search: Search) -> float:
    """The weight that a trip has whether or not it follows the last."""
    if (arrival := search.arrival) is None:
        return 1
    if search.seen_at - arrival.at > NEW_DUTY_S:
        return 1 if instance.trip.route_id == arrival.route_id else CHANGES_ROUTE
    weight = CARRIES_ON * (search.loyalty if instance.trip.route_id == arrival.route_id else (1 - search.loyalty) / 2)
    if instance.departs_at < arrival.due_at - TURNAROUND_S:
        weight *= OVERLAPS_THE_LAST
    return weight * (1 - arrival.off_duty * (1 - STAYS_ON_DUTY))


def _ends_a_block(instance: TripInstance, plan: Plan) -> bool:
    """Whether a trip with no next one ends a real block. Some schedules give every trip a block of its own."""
    trip = instance.trip
    return not trip.headways and len(plan.timetable.blocks.get(trip.block_id, ())) > 1


def _next_in_turn(instance: TripInstance, fix: Fix, plan: Plan) -> TripInstance | None:
    """The route's next departure from the stop at which an instance ends."""
    terminal = Fix(fix.vehicle_id, fix.timestamp, *instance.trip.pattern.stops[instance.last_index].place)
    running, onward = departures_around(plan, fix.timestamp), []
    for departures in (running[each] for each in atlas_of(plan.timetable).near(terminal) if each in running):
        if from_first_stop_m(departures.pattern, terminal) <= TERMINAL_M:
            later = departures.scheduled[bisect_left(departures.scheduled, instance.ends_at, key=_departs_at) :]
            onward += [each for each in later if each.trip.route_id == instance.trip.route_id and not each.cancelled]
    return min(onward, key=_departs_at, default=None)
