"""Store a parsed schedule as a new version: its files, its timetable, and the rows that the admin and API read."""

import json
import math
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from django.db import connection, models

from feed.gtfs.clean_copy import LINES_PER_PROGRESS, CleanCopy
from feed.schedule import chunks, corrections, steps
from feed.schedule.models import Agency, CorrectableRow, ReportLine, Route, Row, Shape, Stop, StopTime, Trip, Version
from feed.schedule.parsed_schedule import READING_SHARE, OnProgress, ParsedSchedule
from feed.timetable import cells

LONGEST_KEY = 600  # PostgreSQL indexes no value longer than about 2,700 bytes


def store(parsed: ParsedSchedule, source: str, on_progress: OnProgress) -> Version:
    first_day, last_day = parsed.days()
    version = Version.objects.create(
        source=source,
        digest=parsed.digest,
        label=parsed.label(),
        zone=parsed.timetable.zone.key,
        first_day=first_day,
        last_day=last_day,
        trips_tracked=len(parsed.timetable.trips),
        trips_untracked=parsed.report.untracked,
        problems=parsed.report.counts.total(),
    )
    on_progress("Storing the files", READING_SHARE)
    for name, path in parsed.copy.paths.items():
        with path.open("rb") as file:
            chunks.store(version, name, file)
    chunks.store_timetable(version, parsed.timetable)
    problems = ((version.pk, *problem) for problem in parsed.report.problems)
    steps.insert(ReportLine, ("version_id", "file", "line", "cause", "trip_id"), problems)
    shapes = (
        (version.pk, shape.id[:LONGEST_KEY], len(shape.coordinates), json.dumps(shape.coordinates[:, ::-1].tolist()))
        for shape in parsed.shapes.values()
    )
    steps.insert(Shape, ("version_id", "shape_id", "points", "coordinates"), shapes, steps.SHAPES_PER_STEP)
    for model in (Agency, Route, Stop, Trip):
        _store_rows(version, model, parsed.copy.copied_rows(model.FILE))
    _store_rows(version, StopTime, _stop_times(parsed.copy, on_progress))
    corrections.apply_to_rows(version)
    return version


def _stop_times(copy: CleanCopy, on_progress: OnProgress) -> Iterator[list[str]]:
    for number, row in enumerate(copy.copied_rows(StopTime.FILE)):
        if not number % LINES_PER_PROGRESS:
            share = number / (copy.row_counts[StopTime.FILE] + 1)
            on_progress("Storing stop times", READING_SHARE + share * (1 - READING_SHARE))
        yield row


def _store_rows(version: Version, model: type[Row], table: Iterator[list[str]]) -> None:
    """Store a table that is given as a header and then rows. A value that is not a valid number becomes null."""
    header = next(table, [])
    fields = [field for field in model._meta.fields if field.name not in ("id", "version", "imported")]
    for batch in steps.batches(table):
        given = dict(zip(header, zip(*batch, strict=False), strict=False))  # whole columns convert quicker than rows
        columns: dict[str, Iterable[Any]] = {"version_id": [version.pk] * len(batch)}
        for field in fields:
            if field.name in given:
                columns[field.name] = _values(field, given[field.name], is_key=field.name == model.KEY)
            elif not field.null:
                columns[field.name] = [""] * len(batch)
        if issubclass(model, CorrectableRow):
            columns["imported"] = [json.dumps(dict(zip(header, row, strict=False))) for row in batch]
        steps.insert(model, list(columns), zip(*columns.values(), strict=True))
    if connection.vendor == "postgresql":  # or it plans the first queries as though the new version had no rows
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE {connection.ops.quote_name(model._meta.db_table)}")


def _values(field: "models.Field[Any, Any]", texts: tuple[str, ...], *, is_key: bool) -> Iterable[Any]:
    if isinstance(field, models.IntegerField):
        return map(_whole, texts)
    if isinstance(field, models.FloatField):
        return map(_decimal, texts)
    return [text[:LONGEST_KEY] for text in texts] if is_key else texts


@lru_cache(maxsize=4096)
def _whole(text: str) -> int | None:
    try:
        return cells.whole(text)
    except ValueError:
        return None


def _decimal(text: str) -> float | None:
    try:
        return number if text and math.isfinite(number := float(text)) else None
    except ValueError:
        return None
