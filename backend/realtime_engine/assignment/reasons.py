"""Why a trip was chosen, in words for a dispatcher."""

from feed.plan.plan import Plan
from realtime_engine.assignment.candidates import Candidate
from realtime_engine.assignment.state import Search

ON_TIME_S = 60.0


def reason(candidate: Candidate, search: Search, plan: Plan, *, others_taken: bool) -> str:
    instance, hypothesis = candidate.instance, candidate.hypothesis
    trip, stops = instance.trip, instance.trip.pattern.stops
    block = f"This is the next trip of block {trip.block_id}, which the vehicle was already working"
    if hypothesis is None:
        return f"{block}, and it is near {stops[0].name}, where the trip starts."
    route = f"route {plan.timetable.routes[trip.route_id].name} towards {trip.headsign or stops[-1].name}"
    length = (
        f"{hypothesis.followed_m / 1000:.1f} km"
        if hypothesis.followed_m >= 1000
        else f"{round(hypothesis.followed_m, -1):.0f} m"
    )
    left = f"left {stops[0].name} and " if hypothesis.from_terminal else ""
    sentences = [f"The vehicle {left}followed {route} for {length}, {_timing(candidate)}."]
    if search.arrival and any(each.key == instance.key for each in search.arrival.in_block):
        sentences.append(f"{block}.")
    if others_taken:
        sentences.append("Other trips that would fit as well are taken or over.")
    return " ".join(sentences)


def _timing(candidate: Candidate) -> str:
    if candidate.instance.trip.unscheduled:
        return "at a time when the route runs on a headway"
    if abs(candidate.delay_s) < ON_TIME_S:
        return "on time for this trip"
    return f"{abs(candidate.delay_s) / 60:.0f} min {'late' if candidate.delay_s > 0 else 'early'} for this trip"
