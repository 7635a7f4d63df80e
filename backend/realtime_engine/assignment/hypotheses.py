"""The evidence of place: which lines a vehicle follows, in which direction, and from where."""

import math
from typing import NamedTuple

from msgspec.structs import replace

from feed.timetable.geometry import Spot, displacement, distance_m, heading_of
from feed.timetable.network import Pattern
from realtime_engine.assignment.state import Hypothesis, Search
from realtime_engine.tracking import matcher
from realtime_engine.tracking.fix import Fix
from realtime_engine.tracking.trip_end import TOWN_SPEED_MPS, WITHIN_REACH_M

TERMINAL_M = 300.0  # a terminal's bays and stands lie within this of its first stop,
OUTSKIRTS_M = 800.0  # though buses may lay over as far along the line as this
LAYOVER_S = 120.0
CRAWL_MPS, FASTEST_MPS = 3.0, 60.0
PARKED_S = 300.0
NEWCOMER_S = 120.0
BETWEEN_TRIPS_S = 1800.0
HEADING_LASTS_S = 60.0  # over a longer step, the straight line says little of the way that a vehicle faces

# How a trip may begin, beside leaving the terminal or being found under way when the tracker wakes.
JOINS_IN_THE_OUTSKIRTS = -1.5
JOINS_ON_WAKING = -2.0  # its first fixes may have been poor, or it may be pulling out of a depot
JOINS_AFTER_A_TRIP = -3.0
JOINS_MID_ROUTE = -6.0

BETWEEN_TURNS_M = 300.0  # at each of about this distance, a vehicle that is not serving the line may turn off it
LEAVING_THE_LINE = 1.0
ASTRAY_M = 250.0  # each of these driven off the line counts one more against it
DETOUR = 2.5  # the most that a detour counts once it is over
DOUBT_FADES_M = 3000.0
HOPELESS = 14.0


class Step(NamedTuple):
    """A vehicle's movement since the evidence was last weighed."""

    before: Fix
    fix: Fix
    straight_m: float
    moving_s: float
    stood_s: float  # before it set off
    heading: float | None


def is_leap(before: Fix, fix: Fix) -> bool:
    """Whether no vehicle could have gone from one fix to the other, so that one of them is false."""
    return matcher.apart_m(before, fix) > matcher.SLACK_M + FASTEST_MPS * (fix.timestamp - before.timestamp)


def step_to(fix: Fix, search: Search) -> Step:
    before, moving_s = search.fix, fix.timestamp - search.seen_at
    way = displacement(matcher.place_of(before), fix.latitude, fix.longitude)
    heading = matcher.trusted_bearing(fix)
    if heading is None and way and moving_s <= HEADING_LASTS_S:
        heading = heading_of(way)
    return Step(before, fix, abs(way), moving_s, search.seen_at - before.timestamp, heading)


def evidence(hypothesis: Hypothesis) -> float:
    """The log odds of service on the line against driving along it by chance, the timetable aside.

    Each stretch counts for less than the one before, since an empty bus may well follow an avenue to its end.
    """
    return (
        hypothesis.prior
        + 2 * math.log1p(hypothesis.followed_m / BETWEEN_TURNS_M)
        - hypothesis.doubt
        - hypothesis.astray
    )


def outskirts_end_m(pattern: Pattern) -> float:
    first_m, last_m = pattern.offsets_m[0], pattern.offsets_m[-1]
    return first_m + min(OUTSKIRTS_M, (last_m - first_m) / 5)


def from_first_stop_m(pattern: Pattern, fix: Fix) -> float:
    return distance_m(pattern.stops[0].place, fix.latitude, fix.longitude)


def extend(hypothesis: Hypothesis, pattern: Pattern, step: Step) -> Hypothesis:
    """The hypothesis after a step, whether or not the step keeps to its line."""
    fix = step.fix
    spot = _onward(hypothesis, pattern, step)
    if spot is None:
        return replace(hypothesis, astray=(hypothesis.astray or LEAVING_THE_LINE) + step.straight_m / ASTRAY_M)
    advance_m, to_m = spot.offset_m - hypothesis.to_m, max(spot.offset_m, hypothesis.to_m)
    doubt = hypothesis.doubt * math.exp(-(to_m - hypothesis.to_m) / DOUBT_FADES_M) + min(hypothesis.astray, DETOUR)
    doubt += _misfit(pattern, spot, step, advance_m) if not hypothesis.astray else 0
    hypothesis = replace(hypothesis, to_m=to_m, seen_at=fix.timestamp, doubt=doubt, astray=0)
    return (
        replace(hypothesis, timed_m=to_m, timed_at=fix.timestamp)
        if _was_waiting(hypothesis, pattern, to_m - advance_m)
        else hypothesis
    )


def has_ended(hypothesis: Hypothesis, pattern: Pattern, step: Step) -> bool:
    """Whether a vehicle that has just left the line had time to reach the end of it."""
    first_m, last_m = pattern.offsets_m[0], pattern.offsets_m[-1]
    reach_m = min(max(WITHIN_REACH_M, TOWN_SPEED_MPS * step.moving_s), (last_m - first_m) / 2)
    return last_m - hypothesis.to_m <= reach_m


def begin(pattern: Pattern, step: Step, search: Search, known: list[Hypothesis]) -> list[Hypothesis]:
    """A hypothesis for each way of being on the pattern that the known hypotheses do not cover."""
    now, first_m = step.fix.timestamp, pattern.offsets_m[0]
    found: list[Hypothesis] = []
    for spot in matcher.spots_on(pattern, step.fix):
        to_m = max(spot.offset_m, first_m)
        if to_m > pattern.offsets_m[-1] - matcher.SLACK_M:
            continue
        if any(
            abs(hypothesis.to_m - to_m) <= matcher.SLACK_M and hypothesis.from_m <= to_m
            for hypothesis in (*known, *found)
        ):
            continue
        if to_m > first_m + matcher.ON_ROUTE_M and matcher.is_against(spot, step.heading):
            continue
        from_m, from_terminal, prior = _origin(pattern, to_m, step, search)
        found.append(Hypothesis(pattern.fingerprint, from_m, to_m, now, to_m, now, from_terminal, prior))
    return found


def outlives_parking(hypothesis: Hypothesis, step: Step) -> bool:
    """Whether a hypothesis survives a long stand. One that has hardly followed its line does not."""
    return step.stood_s < PARKED_S or hypothesis.followed_m >= BETWEEN_TURNS_M


def _origin(pattern: Pattern, to_m: float, step: Step, search: Search) -> tuple[float, bool, float]:
    now, first_m, arrival = step.fix.timestamp, pattern.offsets_m[0], search.arrival
    along_m, away_m = to_m - first_m, from_first_stop_m(pattern, step.before)
    had_time = away_m + along_m <= matcher.SLACK_M + matcher.WINDING_SPEED_MPS * step.moving_s
    if had_time and arrival and arrival.at == now:
        return first_m, True, 0
    if along_m <= TERMINAL_M or (away_m <= TERMINAL_M and had_time):
        return max(first_m, to_m - step.straight_m) if away_m <= TERMINAL_M else to_m, True, 0
    if step.before.timestamp == search.since and now - search.since <= NEWCOMER_S:
        return to_m, False, 0
    if to_m <= outskirts_end_m(pattern):
        return to_m, True, JOINS_IN_THE_OUTSKIRTS
    if now - search.since <= NEWCOMER_S:
        return to_m, False, JOINS_ON_WAKING
    return to_m, False, JOINS_AFTER_A_TRIP if arrival and now - arrival.at <= BETWEEN_TRIPS_S else JOINS_MID_ROUTE


def _onward(hypothesis: Hypothesis, pattern: Pattern, step: Step) -> Spot | None:
    fix, straight_m, elapsed_s = step.fix, step.straight_m, step.moving_s
    if hypothesis.astray:
        straight_m = distance_m(pattern.course.line.place_at(hypothesis.to_m), fix.latitude, fix.longitude)
        elapsed_s = fix.timestamp - hypothesis.seen_at
    from_m = hypothesis.to_m - matcher.SLACK_M * (1 if pattern.course.follows_streets else 3)
    to_m = hypothesis.to_m + straight_m + matcher.SLACK_M + matcher.WINDING_SPEED_MPS * elapsed_s
    spots = [spot for spot in matcher.spots_on(pattern, fix, from_m, to_m) if from_m <= spot.offset_m <= to_m]
    if hypothesis.astray:
        spots = [spot for spot in spots if not matcher.is_against(spot, step.heading)]

    def cost(spot: Spot) -> float:
        fit = matcher.fit_cost(pattern, spot, step.heading)
        return fit + matcher.step_cost(spot.offset_m - hypothesis.to_m, straight_m, elapsed_s)

    return min(spots, key=cost, default=None)


def _misfit(pattern: Pattern, spot: Spot, step: Step, advance_m: float) -> float:
    """The doubt that a step adds, for keeping wide of the line or for moving without getting along it."""
    noise_m = matcher.NOISE_M if pattern.course.follows_streets else matcher.NO_SHAPE_ON_ROUTE_M / 2
    wide = min(max(spot.distance_m / noise_m - 1.5, 0), 1) * min(step.straight_m / BETWEEN_TURNS_M, 1)
    wasted_m = (step.straight_m if pattern.course.follows_streets else step.straight_m / 2) - advance_m - 3 * noise_m
    return wide + min(max(wasted_m, 0) / matcher.SLACK_M, DETOUR)


def _was_waiting(hypothesis: Hypothesis, pattern: Pattern, before_m: float) -> bool:
    """Whether the vehicle had yet to set off in earnest, so that its departure is still to be timed."""
    if not hypothesis.from_terminal or before_m > outskirts_end_m(pattern):
        return False
    lingered = hypothesis.seen_at - hypothesis.timed_at > LAYOVER_S + (hypothesis.to_m - hypothesis.timed_m) / CRAWL_MPS
    return lingered or hypothesis.timed_m < pattern.offsets_m[0] + matcher.SLACK_M
