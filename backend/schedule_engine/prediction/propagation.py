"""Propagates each trip's expected time and its variance from stop to stop, for many trips at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from feed.timetable.geometry import Floats
from schedule_engine.prediction.starts import Start
from schedule_engine.prediction.stretches import Network
from schedule_engine.prediction.travel_time_table import TravelTimeTable
from schedule_engine.prediction.trip_prediction import Integers

LEAN = 0.85  # standard deviations early: most buses then come after their time, not before
MOST_LEAN_S = 50.0  # beyond this, the wait that it adds costs more than the buses that it saves
WRITTEN_WAIT_S = 60.0  # a wait this long in the timetable is taken to be kept
HABITUALLY_EARLY_S = 60.0  # where trips usually leave earlier than this, riders who trust the timetable miss them


class Propagated(NamedTuple):
    times: Integers  # as in TripPrediction
    ends_at: float  # the expected arrival at the last stop, with no lean
    variance_s2: float


def propagate(starts: Sequence[Start], table: TravelTimeTable, network: Network, now: float) -> list[Propagated]:
    """Predict every stop that is still to come. Each array has one value per stop, trip after trip."""
    layouts = [table.layout(start.instance.trip)[start.stop_index :] for start in starts]
    lengths = np.array([len(layout) for layout in layouts])
    firsts = lengths.cumsum() - lengths
    rows, indexes, scheduled_running_s, arrivals_s, departures_s = np.concatenate(layouts).T
    share_left, at, variance_s2, pace, is_there, dwell_left, starts_at, unscheduled = np.array(
        [(*start[2:], start.instance.starts_at - now, start.instance.trip.unscheduled) for start in starts]
    ).T
    is_first, timetabled = indexes == 0, np.repeat(unscheduled == 0, lengths)
    running_s, running_hold, dwell_s, dwell_hold = table.expect(rows, scheduled_running_s, is_first)
    due_in, due_out = (np.repeat(starts_at, lengths) + times_s for times_s in (arrivals_s, departures_s))

    wait_s = departures_s - arrivals_s
    waits = is_first | (timetabled & (wait_s >= WRITTEN_WAIT_S))
    leaves_early = is_first & timetabled & (running_s < -HABITUALLY_EARLY_S)
    not_before = np.where(waits & ~leaves_early, due_out, 0)
    due_out += np.where(is_first & timetabled, running_s, 0)
    running_hold, dwell_hold = running_hold * (timetabled & ~is_first), np.where(waits, 1, dwell_hold * timetabled)
    paces = np.where(is_first, 1, np.repeat(pace, lengths))
    running_s, dwell_s = running_s * paces * ~is_first, np.maximum(dwell_s * paces, wait_s * ~timetabled)
    running_s[firsts] *= share_left
    running_hold[firsts] *= share_left
    dwell_s[firsts] *= dwell_left

    phases = np.array(
        [
            [running_s, running_hold, due_in, running_s * network.variance_s],
            [dwell_s, dwell_hold, due_out, np.where(is_first, network.lateness_variance_s2, 0)],
        ]
    )
    phases[1, 3] += dwell_s * network.variance_s * (1 - dwell_hold)
    expected, variances = _step_through(phases, at - now, variance_s2, firsts, lengths)

    spreads_s = np.sqrt(variances)
    arrivals, departures = expected - MOST_LEAN_S * np.tanh(LEAN * network.variance_seen * spreads_s / MOST_LEAN_S)
    comes_on_time = is_first & ~leaves_early & (np.repeat(is_there, lengths) == 0)
    arrivals = np.where(comes_on_time, np.maximum(arrivals, due_in), arrivals)
    arrivals, departures = _in_order(arrivals + now, np.maximum(departures, not_before) + now, lengths, now)
    times = np.c_[indexes, arrivals, departures, np.maximum(spreads_s.max(axis=0), 1)].astype(np.int64)
    lasts = firsts + lengths - 1
    ends = zip(firsts.tolist(), lasts.tolist(), expected[0, lasts].tolist(), variances[0, lasts].tolist(), strict=True)
    return [Propagated(times[first : last + 1], now + ends_in_s, variance) for first, last, ends_in_s, variance in ends]


def _step_through(
    phases: Floats, clocks: Floats, variances: Floats, firsts: Integers, lengths: Integers
) -> tuple[Floats, Floats]:
    """The expected arrivals and departures, in seconds from now, and their variances."""
    longest_first = np.argsort(-lengths, kind="stable")
    clocks, variances, firsts = clocks[longest_first], variances[longest_first], firsts[longest_first]
    still_going = np.searchsorted(-lengths[longest_first], -np.arange(lengths.max()))
    expected, spread = np.empty((2, 2, phases.shape[2]))
    for step, count in enumerate(still_going.tolist()):
        clocks, variances, stops = clocks[:count], variances[:count], firsts[:count] + step
        for phase, (takes_s, hold, due, added_variance) in enumerate(phases.take(stops, axis=2)):
            clocks = clocks + takes_s
            # Close to the mean of max(spare, 0), and to the chance that there is time to spare, for a normal error.
            spare_s = due - clocks
            size_s = np.abs(spare_s)
            blur = np.exp(-size_s * 1.25 / np.sqrt(variances + 1e-6))
            clocks = clocks + hold * (np.maximum(spare_s, 0) + 0.4 * np.sqrt(variances) * blur * np.sqrt(blur))
            variances = variances * (1 - hold * (0.5 + np.copysign(0.5 - 0.5 * blur, spare_s))) ** 2 + added_variance
            expected[phase, stops], spread[phase, stops] = clocks, variances
    return expected, spread


def _in_order(arrivals: Floats, departures: Floats, lengths: Integers, now: float) -> tuple[Floats, Floats]:
    """Whole seconds, none in the past, with each arrival after the departure before it."""
    times = np.maximum(np.c_[arrivals, departures].round(), np.ceil(now))
    # Less a second per stop, times need only never fall. A wide step between trips keeps each to itself.
    ramp = (np.repeat(np.arange(len(lengths)), lengths) * 2.0**32 - np.arange(len(times)))[:, None]
    times = np.maximum.accumulate((times + ramp).ravel()).reshape(-1, 2) - ramp
    return times[:, 0], times[:, 1]
