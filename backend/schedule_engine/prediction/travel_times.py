"""The running times and dwells that have been learnt from vehicles' visits."""

from collections.abc import Iterable, Mapping
from typing import Any
from zoneinfo import ZoneInfo

import msgspec

from realtime_engine.tracking.advance import FALSE_START_EARLY_S
from realtime_engine.tracking.visits import Visit
from schedule_engine.prediction.durations import Moment, moment_of, per_slot
from schedule_engine.prediction.pace_regression import RunSoFar
from schedule_engine.prediction.stretches import Network, Stretch

StretchKey = tuple[str, str]  # two stop ids; the first is blank for a trip's first stop
NETWORK: StretchKey = ("", "")

MOST_STRETCHES = 200_000
MOST_RUNS = 50_000
SPREAD_SPAN_S = 300.0  # errors are summed over this long, since those of neighbouring stretches go together
TERMINAL_OUTLIER_S = 180.0


class TravelTimes:
    def __init__(self) -> None:
        self.network = Network()
        self.stretches: dict[StretchKey, Stretch] = {}
        self.changed: set[StretchKey] = set()  # for whoever stores it, who may clear this
        self.unread: set[StretchKey] = set()  # the same, for the predictor
        self.runs: dict[int, RunSoFar] = {}

    def learn(self, visit: Visit, zone: ZoneInfo) -> None:
        """Learn from a visit. Each run's must come in order of arrival, and one that is given again counts once."""
        run = self.runs.pop(visit.run_id, None) or RunSoFar()
        self.runs[visit.run_id] = run
        if len(self.runs) > MOST_RUNS:
            self.runs = dict(list(self.runs.items())[MOST_RUNS // 2 :])
        is_new = visit.arrived_at > run.arrived_at
        if not is_new and (visit.arrived_at < run.arrived_at or run.departed):
            return
        run.arrived_at, run.departed = visit.arrived_at, visit.departed_at is not None
        stretch, moment = self._touch((visit.previous_stop_id, visit.stop_id)), moment_of(visit.arrived_at, zone)
        if visit.previous_stop_id:
            self._learn_stretch(stretch, visit, run, moment, with_running=is_new)
        elif visit.departed_at is not None:
            self._learn_departure(stretch, visit, visit.departed_at, moment_of(visit.departed_at, zone))

    def pace(self, run_id: int | None, now: float) -> float:
        """How long a run takes, as a share of the usual. With no id, the run is one that has yet to begin."""
        run = None if run_id is None else self.runs.get(run_id)
        return self.network.pacing.pace(run or RunSoFar(), now)

    def forget_runs(self) -> None:
        """Forget how each run has gone, for when run ids begin again, as in each replay."""
        self.runs.clear()

    def dump(self, keys: Iterable[StretchKey] | None = None) -> dict[StretchKey, dict[str, Any]]:
        """Plain values that JSON can hold, for all the stretches or for some."""
        known: dict[StretchKey, Stretch | Network] = {NETWORK: self.network, **self.stretches}
        wanted = known if keys is None else [key for key in keys if key in known]
        return {key: msgspec.to_builtins(known[key], enc_hook=list) for key in wanted}

    def load(self, dumped: Mapping[StretchKey, Mapping[str, Any]]) -> None:
        for key, values in dumped.items():
            if key == NETWORK:
                self.network = msgspec.convert(values, Network)
            else:
                self.stretches[key] = msgspec.convert(values, Stretch, dec_hook=lambda _, numbers: per_slot(numbers))
                self.unread.add(key)

    def _touch(self, key: StretchKey) -> Stretch:
        if key not in self.stretches:
            if len(self.stretches) >= MOST_STRETCHES:
                self._forget_the_stalest()
            self.stretches[key] = Stretch()
        self.changed.update((key, NETWORK))
        self.unread.add(key)
        return self.stretches[key]

    def _forget_the_stalest(self) -> None:
        by_age = sorted(self.stretches, key=lambda key: self.stretches[key].running.durations.recent_at)
        for key in by_age[: MOST_STRETCHES // 10]:
            del self.stretches[key]
            self.changed.discard(key)
            self.unread.discard(key)

    def _learn_stretch(
        self, stretch: Stretch, visit: Visit, run: RunSoFar, moment: Moment, *, with_running: bool
    ) -> None:
        network, route_id = self.network, visit.route_id
        if with_running and visit.running_s is not None:
            allowed_s = _time_left_s(visit.scheduled_arrival, visit.arrived_at - visit.running_s)
            prior_s = visit.scheduled_running_s * network.running_share
            expected_s, surprise_s, free_s = stretch.running.learn(
                visit.running_s, allowed_s, route_id, moment, prior_s, network.running_hold
            )
            network.pace.add(free_s, visit.scheduled_running_s)
            network.pacing.note(run, expected_s, surprise_s, moment.at)
        if with_running:
            self._note_progress(run, visit.scheduled_departure, visit.arrived_at, moment)
        if visit.departed_at is not None:
            allowed_s = _time_left_s(visit.scheduled_departure, visit.arrived_at)
            expected_s, surprise_s, free_s = stretch.dwell.learn(
                visit.departed_at - visit.arrived_at, allowed_s, route_id, moment, network.dwell_s, network.dwell_hold
            )
            network.dwell.add(free_s, 1)
            network.pacing.note(run, expected_s, surprise_s, moment.at)
            self._note_progress(run, visit.scheduled_departure, visit.departed_at, moment)

    def _note_progress(self, run: RunSoFar, due: float | None, at: float, moment: Moment) -> None:
        """Note the run's delay after an arrival or a departure, so that the two may be learnt together or apart."""
        run.delay_s = -_time_left_s(due, at)
        if run.span.expected_s >= SPREAD_SPAN_S:
            self.network.variance.add(run.span.surprise_s**2, run.span.expected_s)
            self.network.pacing.close_span(run, moment.at)

    def _learn_departure(self, stretch: Stretch, visit: Visit, departed_at: float, moment: Moment) -> None:
        network, due = self.network, visit.scheduled_departure
        if due is None or visit.arrived_at > due:
            usual_s = stretch.dwell.durations.estimate(moment).given(network.turnaround_s)
            turnaround_s = min(departed_at - visit.arrived_at, usual_s + TERMINAL_OUTLIER_S)
            stretch.dwell.durations.add(turnaround_s, moment)
            network.turnaround.add(turnaround_s, 1)
        elif due - departed_at <= FALSE_START_EARLY_S:
            usual_s = stretch.running.durations.estimate(moment).given(network.lateness_s)
            surprise_s = min(max(departed_at - due - usual_s, -TERMINAL_OUTLIER_S), TERMINAL_OUTLIER_S)
            stretch.running.durations.add(usual_s + surprise_s, moment)
            network.lateness.add(usual_s + surprise_s, 1)
            network.lateness_variance.add(surprise_s**2, 1)


def _time_left_s(due: float | None, moment: float) -> float:
    return 0 if due is None else due - moment
