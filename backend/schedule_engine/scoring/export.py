"""Arrivals as CSV, a few runs at a time, so that memory does not grow with the period."""

import csv
import io
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, tzinfo

from asgiref.sync import sync_to_async

from feed.timetable.clock import format_date
from realtime_engine.runs.models import Arrival, Run

RUNS_AT_ONCE = 100
FORMULA_SIGNS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")  # and their full-width forms
BYTE_ORDER_MARK = "\ufeff"  # without it, Excel does not read the file as UTF-8

_NAMES = ("route_id", "run__trip_id", "run__start_time", "run__vehicle_id", "stop_id")
_MOMENTS = ("scheduled_arrival", "arrived_at", "scheduled_departure", "departed_at")
HEADER = (
    *("service_date", "run_id", "route_id", "trip_id", "start_time", "vehicle_id", "stop_id", "stop_name"),
    *("stop_sequence", "scheduled_arrival", "arrival", "scheduled_departure", "departure"),
    *("arrival_delay_s", "departure_delay_s"),
)


def chunks(days: Iterable[date], route_id: str, zone: tzinfo, stop_names: Mapping[str, str]) -> Iterator[str]:
    yield BYTE_ORDER_MARK + _lines([HEADER])
    runs = Run.objects.filter(route_id=route_id) if route_id else Run.objects.all()
    for day in days:
        run_ids = sorted(runs.filter(start_date=format_date(day)).order_by().values_list("id", flat=True))
        for start in range(0, len(run_ids), RUNS_AT_ONCE):
            yield _lines(_rows(day, run_ids[start : start + RUNS_AT_ONCE], zone, stop_names))


async def streamed(parts: Iterator[str]) -> AsyncIterator[str]:
    """Make the parts asynchronous, since under ASGI Django would gather a plain iterator whole before sending it."""
    while (part := await sync_to_async(lambda: next(parts, None))()) is not None:
        yield part


def _rows(day: date, run_ids: list[int], zone: tzinfo, stop_names: Mapping[str, str]) -> Iterator[Sequence[object]]:
    arrivals = Arrival.objects.filter(run__in=run_ids).order_by("run_id", "stop_sequence")
    for run_id, sequence, *values in arrivals.values_list("run_id", "stop_sequence", *_NAMES, *_MOMENTS):
        names, moments = values[: len(_NAMES)], [each and round(each) for each in values[len(_NAMES) :]]
        texts = map(_as_text, [*names, stop_names.get(names[-1], "")])
        clocks = [each and datetime.fromtimestamp(each, zone).isoformat() for each in moments]
        delays_s = [due and actual and actual - due for due, actual in (moments[:2], moments[2:])]
        yield day.isoformat(), run_id, *texts, sequence, *clocks, *delays_s


def _as_text(value: str) -> str:
    """Put an apostrophe before a value that a spreadsheet would run as a formula."""
    return f"'{value}" if value.lstrip().startswith(FORMULA_SIGNS) or value.startswith(("\t", "\r", "\n")) else value


def _lines(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue()
