"""The daily totals, summed for a period."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from statistics import fmean
from typing import Any, NamedTuple

from django.db.models import QuerySet, Sum

from schedule_engine.scoring.models import Punctuality, Score


class Counts(NamedTuple):
    horizon: int
    sampled: float
    asked: float
    answered: float
    accurate: float
    timetable_answered: float
    timetable_accurate: float


class Quality(NamedTuple):
    """Accuracy and completeness as percentages, or None where there is nothing to go by."""

    sampled: int = 0
    accuracy: float | None = None
    completeness: float | None = None
    timetable_accuracy: float | None = None
    timetable_completeness: float | None = None


class Calls(NamedTuple):
    early: int = 0
    on_time: int = 0
    late: int = 0

    @property
    def total(self) -> int:
        return sum(self)

    @property
    def percentages(self) -> dict[str, float]:
        return {name: 100 * count / self.total for name, count in self._asdict().items() if self.total}


@dataclass(frozen=True)
class PeriodReport:
    overall: Quality
    by_horizon: dict[int, Quality]
    by_day: dict[date, Quality]
    by_route: dict[str, Quality]
    calls: Calls
    calls_by_route: dict[str, Calls]


def report(first: date, last: date, route_id: str = "", *, has_run: bool = True) -> PeriodReport:
    chosen = {"day__range": (first, last)} | ({"route_id": route_id} if route_id else {})
    scores = Score.objects.filter(has_run__in=[has_run], **chosen)  # SQLite uses no index for a bare boolean
    days, routes = _grouped(scores, "day"), _grouped(scores, "route_id")
    horizons = defaultdict(list)
    for counts in (counts for day in days.values() for counts in day):
        horizons[counts.horizon].append(counts[1:])
    summed = [Counts(horizon, *map(sum, zip(*rows, strict=True))) for horizon, rows in horizons.items()]
    punctuality = Punctuality.objects.filter(**chosen).values_list("route_id").annotate(*map(Sum, Calls._fields))
    calls = {each: Calls(*counts) for each, *counts in punctuality}
    return PeriodReport(
        _quality(summed),
        {counts.horizon: _quality([counts]) for counts in summed},
        {day: _quality(rows) for day, rows in days.items()},
        {each: _quality(rows) for each, rows in routes.items()},
        Calls(*map(sum, zip(*calls.values(), strict=True))),
        calls,
    )


def _grouped(scores: QuerySet[Score], column: str) -> dict[Any, list[Counts]]:
    groups = defaultdict(list)
    for value, *counts in scores.values_list(column, "horizon").annotate(*map(Sum, Score.COUNTS)):
        groups[value].append(Counts(*counts))
    return groups


def _quality(horizons: Sequence[Counts]) -> Quality:
    """Combine the horizons. Accuracy is the plain mean of their accuracies, as in the benchmark."""
    asked = sum(each.asked for each in horizons)
    return Quality(
        round(sum(each.sampled for each in horizons)),
        _mean_percentage((each.accurate, each.answered) for each in horizons),
        _mean_percentage([(sum(each.answered for each in horizons), asked)]),
        _mean_percentage((each.timetable_accurate, each.timetable_answered) for each in horizons),
        _mean_percentage([(sum(each.timetable_answered for each in horizons), asked)]),
    )


def _mean_percentage(fractions: Iterable[tuple[float, float]]) -> float | None:
    shares = [part / whole for part, whole in fractions if whole]
    return 100 * fmean(shares) if shares else None
