"""Scores samples against arrivals, by the ETA Accuracy Benchmark (github.com/TransitApp/ETA-Accuracy-Benchmark)."""

from bisect import bisect_right
from collections import defaultdict
from datetime import date
from functools import cache
from typing import NamedTuple

import numpy as np
from django.db.models import Max, Min, QuerySet

from feed.timetable.clock import parse_date
from feed.timetable.geometry import Floats
from feed.timetable.trips import TripKey
from realtime_engine.runs.models import Arrival
from schedule_engine.scoring.models import Sample, Score
from schedule_engine.scoring.samples import answers_of, ticket

_COLUMNS = ("route_id", "stop_sequence", "arrived_at", "scheduled_arrival", "run__opened_at")


class Horizon(NamedTuple):
    """How long before the actual arrival a rider asks, and how far off the answer may then be."""

    from_s: int
    until_s: int
    early_s: int
    late_s: int

    @property
    def label(self) -> str:
        return f"{self.from_s // 60} to {self.until_s // 60} min"

    def accepts(self, predicted_at: float | None, arrived_at: float) -> bool:
        return predicted_at is not None and -self.early_s <= arrived_at - predicted_at <= self.late_s


HORIZONS = (Horizon(0, 180, 30, 90), Horizon(180, 360, 60, 150), Horizon(360, 600, 60, 210), Horizon(600, 900, 90, 270))
FARTHEST_S = HORIZONS[-1].until_s


def score(arrivals: QuerySet[Arrival]) -> list[tuple[object, ...]]:
    """Return rows of Score's KEY and COUNTS. Each arrival is a question to each sample that drew its trip."""
    # At a first stop, `arrived_at` is only when the bus was first seen.
    arrivals = arrivals.exclude(previous_stop_id="")
    span = arrivals.aggregate(first=Min("arrived_at"), last=Max("arrived_at"))
    if span["first"] is None:
        return []
    earlier = Sample.objects.filter(taken_at__range=(span["first"] - FARTHEST_S, span["last"])).order_by("taken_at")
    samples, answers = list(earlier), cache(answers_of)
    moments = [sample.taken_at for sample in samples]
    scores: dict[tuple[bool, date, str, int], Floats] = defaultdict(lambda: np.zeros(len(Score.COUNTS)))
    rows = arrivals.values_list(*_COLUMNS, *(f"run__{name}" for name in TripKey._fields))
    for route_id, sequence, arrived_at, due_at, opened_at, *names in rows:
        key = TripKey(*names)
        for sample in samples[bisect_right(moments, arrived_at - FARTHEST_S) : bisect_right(moments, arrived_at)]:
            asked_at = sample.taken_at
            if ticket(key, asked_at) < sample.share:
                index = bisect_right(HORIZONS, arrived_at - asked_at, key=lambda horizon: horizon.until_s)
                ahead_s = answers(sample).get(key, {}).get(sequence)
                said_at, accepts = None if ahead_s is None else asked_at + ahead_s, HORIZONS[index].accepts
                ours = said_at is not None, accepts(said_at, arrived_at)
                timetables = due_at is not None, accepts(due_at, arrived_at)
                counts = scores[opened_at.timestamp() <= asked_at, parse_date(key.start_date), route_id, index]
                counts += np.array([sample.share, 1, *ours, *timetables]) / sample.share
    return [(*key, *counts.tolist()) for key, counts in scores.items()]
