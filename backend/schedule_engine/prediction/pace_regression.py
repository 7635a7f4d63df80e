"""Why one run goes faster or slower than its stretches usually take, and how much each reason counts on this network.

On one network drivers keep their own pace all day; on another, late ones hurry. A ridge regression finds out which.
"""

import math
from operator import mul
from typing import NamedTuple

import numpy as np
from msgspec import Struct, field

DRIVER_FADES_S = 2400.0
TRAFFIC_FADES_S = 1800.0
SURPRISE_PRIOR_S = 3600.0  # of running as expected, which damps a short record
MOST_DELAY_S = 400.0
SPANS_REMEMBERED = 3000
FASTEST, SLOWEST = 0.7, 1.5


class Signs(NamedTuple):
    """What is known of a run that may tell its pace. All are 0 for an ordinary one."""

    driver: float = 0.0  # the share by which it has been slower than expected
    traffic: float = 0.0  # the same for all vehicles, lately
    lateness: float = 0.0  # from 0 to 1
    earliness: float = 0.0


PRIOR_EFFECTS = Signs(driver=1.0, traffic=0.5)
PRIOR_SPREADS = Signs(driver=0.5, traffic=0.3, lateness=0.03, earliness=0.03)
SPAN_VARIANCE_S2 = 70.0**2


class Surprises(Struct, array_like=True):
    """Time taken beyond what was expected, and what was expected, both fading."""

    surprise_s: float = 0.0
    expected_s: float = 0.0

    def add(self, surprise_s: float, expected_s: float, kept: float) -> None:
        self.surprise_s, self.expected_s = self.surprise_s * kept + surprise_s, self.expected_s * kept + expected_s

    def share(self, kept: float = 1.0) -> float:
        return self.surprise_s * kept / (self.expected_s * kept + SURPRISE_PRIOR_S)


class RunSoFar(Struct):
    """How one run has gone, beside what was expected of it."""

    arrived_at: float = 0.0  # its latest visit,
    departed: bool = False  # and whether the departure is in
    delay_s: float = 0.0
    surprises: Surprises = field(default_factory=Surprises)
    span: Surprises = field(default_factory=Surprises)  # since `signs` were read
    signs: Signs = Signs()


class Pacing(Struct):
    traffic: Surprises = field(default_factory=Surprises)
    traffic_at: float = 0.0
    effects: Signs = PRIOR_EFFECTS
    moments: list[list[float]] = []  # the regression's sums: signs by signs, then by the surprise

    def pace(self, run: RunSoFar, now: float) -> float:
        """How long the run takes, beside the usual."""
        return min(max(1 + float(sum(map(mul, self.effects, self.signs_of(run, now)))), FASTEST), SLOWEST)

    def signs_of(self, run: RunSoFar, now: float) -> Signs:
        delay = min(max(run.delay_s / MOST_DELAY_S, -1), 1)
        return Signs(run.surprises.share(), self.traffic.share(self._kept(now)), max(delay, 0), max(-delay, 0))

    def note(self, run: RunSoFar, expected_s: float, surprise_s: float, now: float) -> None:
        run.surprises.add(surprise_s, expected_s, math.exp(-expected_s / DRIVER_FADES_S))
        run.span.add(surprise_s, expected_s, 1)
        self.traffic.add(surprise_s, expected_s, self._kept(now))
        self.traffic_at = max(self.traffic_at, now)

    def close_span(self, run: RunSoFar, now: float) -> None:
        """Learn how well the signs at the start of a span foretold it, and begin the next."""
        levers = np.array(run.signs) * run.span.expected_s
        moments = np.outer(levers, [*levers, run.span.surprise_s])
        if self.moments:
            moments += np.array(self.moments) * (1 - 1 / SPANS_REMEMBERED)
        prior = SPAN_VARIANCE_S2 / np.square(PRIOR_SPREADS)
        effects = np.linalg.solve(moments[:, :-1] + np.diag(prior), moments[:, -1] + prior * PRIOR_EFFECTS)
        self.moments, self.effects = moments.tolist(), Signs(*effects.tolist())
        run.span, run.signs = Surprises(), self.signs_of(run, now)

    def _kept(self, now: float) -> float:
        return math.exp(-max(now - self.traffic_at, 0) / TRAFFIC_FADES_S)
