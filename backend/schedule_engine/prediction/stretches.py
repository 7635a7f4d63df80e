"""What is known of one stretch, from a stop to the next, and of the network as a whole."""

import math

from msgspec import Struct, field

from schedule_engine.prediction.durations import ONLY_PRIOR, Blend, Durations, Moment
from schedule_engine.prediction.pace_regression import Pacing

OUTLIER_SPREAD_S = 12.0  # a time counts as at most this many times the square root of the usual away from it
SHORTEST_SCALE_S = 30.0
MOST_SPARE_S = 600.0
HOLD_PRIOR_WEIGHT = 3 * 60.0**2  # as much as three buses with a minute to spare
HOLD_MEMORY = 100  # observations
HELD_BLURS_S = 30.0  # a wait this long halves what a time says about how long it takes without waiting
NETWORK_MEMORY = 2000


class Ratio(Struct, array_like=True):
    """A ratio of two running totals, in which old observations fade."""

    above: float = 0.0
    below: float = 0.0

    def add(self, above: float, below: float, memory: int = NETWORK_MEMORY) -> None:
        kept = 1 - 1 / memory
        self.above, self.below = self.above * kept + above, self.below * kept + below

    def given(self, prior: float, prior_weight: float) -> float:
        return (self.above + prior * prior_weight) / (self.below + prior_weight)


class Phase(Struct):
    """Running, or dwelling. It takes its own time, plus the share of any time to spare that drivers use up there."""

    durations: Durations = field(default_factory=Durations)
    holds: dict[str, Ratio] = {}  # by route, since a stop may be a timepoint of one and not of another

    def hold(self, route_id: str) -> Blend:
        ratio = self.holds.get(route_id)
        return ONLY_PRIOR.adding(ratio.above, ratio.below, HOLD_PRIOR_WEIGHT) if ratio else ONLY_PRIOR

    def learn(
        self, taken_s: float, allowed_s: float, route_id: str, moment: Moment, prior_s: float, holding: Ratio
    ) -> tuple[float, float, float]:
        """Take a time in, beside the time that the timetable had left for it.

        Gives what was expected, by how much that was off, and the time that it says the phase takes without waiting.
        """
        usual_s = self.durations.estimate(moment).given(prior_s)
        limit_s = OUTLIER_SPREAD_S * math.sqrt(max(usual_s, SHORTEST_SCALE_S))
        spare_s = max(allowed_s - usual_s, 0)
        extra_s = min(max(taken_s - usual_s, -limit_s), spare_s + limit_s)
        if not spare_s:
            self.durations.add(usual_s + extra_s, moment)
            return usual_s, extra_s, usual_s + extra_s
        prior_hold = holding.given(0, HOLD_PRIOR_WEIGHT)
        expected_wait_s = spare_s * min(max(self.hold(route_id).given(prior_hold), 0), 1)
        lever_s = min(spare_s, MOST_SPARE_S**2 / spare_s)
        self.holds.setdefault(route_id, Ratio()).add(lever_s * extra_s, lever_s * spare_s, HOLD_MEMORY)
        holding.add(lever_s * extra_s, lever_s * spare_s)
        wait_s = spare_s * min(max(self.hold(route_id).given(prior_hold), 0), 1)
        weight = 1 / (1 + (wait_s / HELD_BLURS_S) ** 2)
        free_s = max(usual_s + min(max(extra_s - wait_s, -limit_s), limit_s), 0)
        self.durations.add(free_s, moment, weight)
        surprise_s = min(max(extra_s - expected_wait_s, -limit_s), limit_s)
        return usual_s, weight * surprise_s, usual_s + weight * (free_s - usual_s)


class Stretch(Struct):
    """The running and the dwell of one stretch. At a trip's first stop, `running` holds how late the trip leaves."""

    running: Phase = field(default_factory=Phase)
    dwell: Phase = field(default_factory=Phase)


class Network(Struct):
    """What stands in for a stretch of which little is known."""

    pace: Ratio = field(default_factory=Ratio)  # running time, per second of the timetable's
    dwell: Ratio = field(default_factory=Ratio)  # per stop
    running_hold: Ratio = field(default_factory=Ratio)
    dwell_hold: Ratio = field(default_factory=Ratio)
    lateness: Ratio = field(default_factory=Ratio)  # per departure from a first stop
    lateness_variance: Ratio = field(default_factory=Ratio)
    turnaround: Ratio = field(default_factory=Ratio)  # at a first stop, by a vehicle that has no time to spare
    variance: Ratio = field(default_factory=Ratio)  # of predictions, per second ahead
    pacing: Pacing = field(default_factory=Pacing)

    @property
    def running_share(self) -> float:
        return self.pace.given(1, prior_weight=1200)

    @property
    def dwell_s(self) -> float:
        return self.dwell.given(0, prior_weight=15)

    @property
    def lateness_s(self) -> float:
        return self.lateness.given(0, prior_weight=2)

    @property
    def lateness_variance_s2(self) -> float:
        return self.lateness_variance.given(60**2, prior_weight=2)

    @property
    def turnaround_s(self) -> float:
        return self.turnaround.given(0, prior_weight=2)

    @property
    def variance_s(self) -> float:
        return self.variance.given(10, prior_weight=600)

    @property
    def variance_seen(self) -> float:
        """From 0 to 1, how far the variance rests on observation."""
        return self.variance.below / (self.variance.below + 600)
