"""Write and delete many rows in short transactions, so that other writers never wait long on SQLite."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, TypeVar

from django.db import connection, models, transaction

ROWS_PER_STEP = 5000
SHAPES_PER_STEP = 50
MOST_SQLITE_VARIABLES = 999
# SQLite keeps no queue for its write lock: a waiting writer gets in only if the lock is free when it next looks.
PAUSE_PER_SECOND_HELD_S = 0.5

Item = TypeVar("Item")


@contextmanager
def step() -> Iterator[None]:
    with transaction.atomic():
        began = time.monotonic()
        yield
    if connection.vendor == "sqlite":
        time.sleep((time.monotonic() - began) * PAUSE_PER_SECOND_HELD_S)


def batches(rows: Iterable[Item], size: int = ROWS_PER_STEP) -> Iterator[list[Item]]:
    remaining = iter(rows)
    while batch := list(islice(remaining, size)):
        yield batch


def insert(
    model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]], per_step: int = ROWS_PER_STEP
) -> None:
    """Insert rows like `bulk_create`, but several times quicker, as it makes no objects. JSON is given as text."""
    quote = connection.ops.quote_name
    target = f"{quote(model._meta.db_table)} ({', '.join(map(quote, columns))})"
    for step_rows in batches(rows, per_step):
        with step(), connection.cursor() as cursor, connection.wrap_database_errors:
            if connection.vendor == "postgresql":
                with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                    for row in step_rows:
                        copy.write_row(row)
            else:
                marks = f"({','.join('?' * len(columns))})"
                for batch in batches(step_rows, MOST_SQLITE_VARIABLES // len(columns)):
                    statement = f"INSERT INTO {target} VALUES {','.join([marks] * len(batch))}"
                    connection.connection.execute(statement, list(chain.from_iterable(batch)))


def delete(rows: models.QuerySet[Any], per_step: int = ROWS_PER_STEP) -> None:
    while keys := list(rows.order_by().values_list("pk", flat=True)[:per_step]):
        with step():
            rows.model.objects.filter(pk__in=keys).delete()
