"""Where the marks of each chart go. Positions are percentages of the plot, so that a chart fits any width."""

import math
from collections.abc import Sequence
from datetime import date
from itertools import groupby
from typing import NamedTuple

from schedule_engine.scoring.accuracy import HORIZONS
from schedule_engine.scoring.report import PeriodReport, Quality

MOST_DAY_LABELS = 6
MOST_DOTS = 62  # with more days than this, dots would hide the lines
SERIES = {
    "timetable_accuracy": "Timetable's accuracy",
    "completeness": "Completeness",
    "accuracy": "Accuracy",
}
GRID = tuple((100 - percent, percent) for percent in range(0, 101, 25))


class Mark(NamedTuple):
    series: str
    label: str
    x: float
    value: float

    @property
    def y(self) -> float:
        return 100 - self.value


class Chart(NamedTuple):
    labels: list[tuple[float, str]]
    marks: list[Mark]
    lines: Sequence[list[Mark]] = ()
    dotted: bool = True
    grid: Sequence[tuple[int, int]] = GRID


def by_horizon(report: PeriodReport) -> Chart:
    width = 100 / len(HORIZONS)
    labels = [((index + 0.5) * width, horizon.label) for index, horizon in enumerate(HORIZONS)]
    marks = [
        Mark(series, f"{SERIES[series]}, {label}", x + side * width / 3.6, value)
        for index, (x, label) in enumerate(labels)
        for side, series in ((-1, "accuracy"), (0, "timetable_accuracy"), (1, "completeness"))
        if (value := getattr(report.by_horizon.get(index, Quality()), series)) is not None
    ]
    return Chart(labels, marks)


def by_day(report: PeriodReport, period: list[date]) -> Chart:
    """Plot a line for each series, from the first day that has scores. A line breaks at a day that has none."""
    days = period[period.index(min(report.by_day, default=period[0])) :]
    places = {day: 100 * (index + 0.5) / len(days) for index, day in enumerate(days)}
    lines = []
    for series, name in SERIES.items():
        values = [(day, getattr(report.by_day.get(day, Quality()), series)) for day in days]
        for missing, unbroken in groupby(values, lambda pair: pair[1] is None):
            if not missing:
                lines.append([Mark(series, f"{name}, {day:%a %d %b}", places[day], value) for day, value in unbroken])
    every = math.ceil(len(days) / MOST_DAY_LABELS)
    labels = [(places[day], f"{day.day} {day:%b}") for day in days[every // 2 :: every]]
    return Chart(labels, [mark for line in lines for mark in line], lines, dotted=len(days) <= MOST_DOTS)
