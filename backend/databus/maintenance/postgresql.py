"""Dumps and loads a PostgreSQL database. It uses COPY, as pg_dump would have to match the server's version."""

import io
import json
import shutil
from zipfile import ZipFile

from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from psycopg import sql

CONTENTS = "postgresql/contents.json"
CHUNK_BYTES = 1 << 20
MARK_PREFIX = "Unfinished restore "


def dump(archive: ZipFile) -> None:
    """Write a consistent snapshot of the database to the archive, without blocking writers."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        cursor.execute("SET LOCAL tcp_user_timeout = 0")  # or a pipe that stalls would pass for a dead connection
        tables = {
            table: [column.name for column in connection.introspection.get_table_description(cursor, table)]
            for table in sorted(connection.introspection.django_table_names(only_existing=True))
        }
        for table, columns in tables.items():
            with (
                io.BufferedWriter(archive.open(_member(table), "w", force_zip64=True), CHUNK_BYTES) as file,  # type: ignore[arg-type]
                cursor.copy(_copy(table, columns, "TO STDOUT")) as rows,
            ):
                file.writelines(rows)
        cursor.execute("SELECT sequencename, last_value FROM pg_sequences WHERE schemaname = current_schema()")
        archive.writestr(CONTENTS, json.dumps({"tables": tables, "sequences": dict(cursor.fetchall())}))


def load(archive: ZipFile, migrations: list[tuple[str, str]], mark: int) -> None:
    """Migrate to the backup's schema and fill the tables. If anything fails, the database is left empty."""
    contents = json.loads(archive.read(CONTENTS))
    with transaction.atomic(), connection.cursor() as cursor:
        latest_by_app = dict(sorted(migrations))
        MigrationExecutor(connection).migrate(list(latest_by_app.items()))
        connection.check_constraints()  # TRUNCATE is refused while checks on rows that migrations added are pending
        names = sql.SQL(", ").join(map(sql.Identifier, contents["tables"]))
        cursor.execute(sql.SQL("TRUNCATE {}").format(names).as_string())
        for table, columns in contents["tables"].items():
            with archive.open(_member(table)) as file, cursor.copy(_copy(table, columns, "FROM STDIN")) as rows:
                shutil.copyfileobj(file, rows, CHUNK_BYTES)
        for sequence, value in contents["sequences"].items():
            # Null, and so ignored, for a sequence that was never used or is not ours.
            cursor.execute("SELECT setval(to_regclass(quote_ident(%s)), %s)", [sequence, value])
        cursor.execute(sql.SQL("ANALYZE {}").format(names).as_string())
        cursor.execute(f"COMMENT ON TABLE django_migrations IS '{MARK_PREFIX}{mark:d}'")


def read_mark() -> int:
    with connection.cursor() as cursor:
        cursor.execute("SELECT obj_description(to_regclass('django_migrations'), 'pg_class')")
        comment = cursor.fetchone()[0] or ""
    return int(comment.removeprefix(MARK_PREFIX)) if comment.startswith(MARK_PREFIX) else 0


def clear_mark() -> None:
    with connection.cursor() as cursor:
        cursor.execute("COMMENT ON TABLE django_migrations IS NULL")


def _member(table: str) -> str:
    return f"postgresql/{table}.tsv"


def _copy(table: str, columns: list[str], direction: str) -> sql.Composed:
    names = sql.SQL(", ").join(map(sql.Identifier, columns))
    return sql.SQL("COPY {} ({}) {}").format(sql.Identifier(table), names, sql.SQL(direction))
