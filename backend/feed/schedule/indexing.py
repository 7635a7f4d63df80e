"""Fill the tables that the admin and the API read."""

import json
import math
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from django.db import connection, models

from feed.gtfs.errors import Report
from feed.schedule import steps
from feed.schedule.models import CorrectableRow, ReportLine, Row, Shape, Version
from feed.timetable import cells, network

LONGEST_KEY = 600  # PostgreSQL indexes no value longer than about 2,700 bytes
SHAPES_PER_STEP = 50


def index_rows(version: Version, model: type[Row], table: Iterator[list[str]]) -> None:
    """`table` is a header followed by rows. A number that is not one is stored as null."""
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
            columns["imported"] = [json.dumps(dict(zip(header, cells, strict=False))) for cells in batch]
        steps.insert(model, list(columns), list(zip(*columns.values(), strict=True)))
    if connection.vendor == "postgresql":  # or it plans the first queries as though the new version had no rows
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE {connection.ops.quote_name(model._meta.db_table)}")


def index_shapes(version: Version, shapes: Iterable[network.Shape]) -> None:
    rows = (
        (version.pk, shape.id[:LONGEST_KEY], len(shape.coordinates), json.dumps(shape.coordinates[:, ::-1].tolist()))
        for shape in shapes
    )
    for batch in steps.batches(rows, SHAPES_PER_STEP):
        steps.insert(Shape, ("version_id", "shape_id", "points", "coordinates"), batch)


def index_report(version: Version, report: Report) -> None:
    for batch in steps.batches((version.pk, *problem) for problem in report.problems):
        steps.insert(ReportLine, ("version_id", "file", "line", "cause", "trip_id"), batch)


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
