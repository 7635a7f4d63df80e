"""Dumps a SQLite database into a backup, and loads it from one."""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

from django.conf import settings
from django.core.management import CommandError
from django.db import connection

from databus import private_file

MEMBER = "databus.sqlite3"
USER_VERSION_OFFSET = 60  # in the file's header


def dump(archive: ZipFile) -> None:
    """Write a consistent snapshot of the database to the archive, without blocking writers."""
    connection.ensure_connection()
    # SQLite opens files only by name, so the name goes once it has opened this one, which is then still empty.
    descriptor, name = tempfile.mkstemp(prefix=".empty-", dir=settings.DATA_DIR / "run")
    with open(descriptor, "rb") as file:  # noqa: PTH123 (a descriptor)
        with connection.wrap_database_errors, closing(sqlite3.connect(name)) as copy:
            copy.execute("PRAGMA journal_mode=OFF")
            Path(name).unlink()
            connection.connection.backup(copy)
        with archive.open(MEMBER, "w", force_zip64=True) as member:
            shutil.copyfileobj(file, member)


def load(archive: ZipFile, migrations: list[tuple[str, str]], mark: int) -> None:
    """Replace the empty database with the backup's file. It brings its own tables, so no migration is run."""
    path = Path(connection.settings_dict["NAME"]).resolve()
    connection.close()
    with private_file.writing(path) as file, archive.open(MEMBER) as member:
        shutil.copyfileobj(member, file)
        file.seek(USER_VERSION_OFFSET)
        file.write(mark.to_bytes(4, "big"))
        if Path(f"{path}-wal").exists():  # the last connection to close removes it
            raise CommandError(f"Another program has {path} open. Stop it, and restore again.")


def read_mark() -> int:
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA user_version")
        return int(cursor.fetchone()[0])


def clear_mark() -> None:
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA user_version=0")
