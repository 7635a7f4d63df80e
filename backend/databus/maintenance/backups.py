"""A backup: one zip with the database and the files that cannot be rebuilt from it."""

import shutil
import zlib
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import msgspec
from django.conf import settings
from django.core.management import CommandError
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from databus import private_file
from databus.auto_migrate import ensure_migrated
from databus.maintenance import downtime, postgresql, sqlite
from feed.schedule.exporter import publish_gtfs_zip

MANIFEST = "databus-backup.json"
SAVED_ENV = "restored.env"
FOLDERS = ("secrets", "imports/uploads")
# It opens the server that the database was on, and a restore is already connected to another.
LEFT_OUT = "secrets/database"


class Manifest(msgspec.Struct):
    made_at: str
    database: str
    migrations: list[tuple[str, str]]


def write(file: IO[bytes]) -> None:
    if not (migrations := list(MigrationRecorder(connection).applied_migrations())):
        raise CommandError(f"There is no Databús at {settings.DATA_DIR}. Check DATABUS_DATA_DIR and DATABASE_URL.")
    manifest = Manifest(timezone.now().isoformat(timespec="seconds"), connection.display_name, migrations)
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        (sqlite if connection.vendor == "sqlite" else postgresql).dump(archive)
        paths = (path for folder in FOLDERS for path in settings.DATA_DIR.glob(f"{folder}/[!.]*"))
        files = {path.relative_to(settings.DATA_DIR).as_posix(): path for path in paths} | {SAVED_ENV: Path(".env")}
        for name in filter(_is_kept, files):
            with suppress(FileNotFoundError):  # an upload goes once it is imported, and .env is optional
                archive.write(files[name], name)
        archive.writestr(MANIFEST, msgspec.json.encode(manifest))  # last, so that a backup cut short has none


def restore(file: IO[bytes]) -> tuple[Manifest, bool]:
    """Restore a backup, but only into an empty database, so that a mistake loses nothing.

    The data arrives all at once, with a mark that stays until the last step. If a restore is killed in between, the
    next one of the same backup finds the mark and finishes the work. The flag returned is True in that case.
    """
    archive, manifest = _open(file)
    if manifest.database != connection.display_name:
        raise CommandError(f"The backup is of {manifest.database}, but DATABASE_URL means {connection.display_name}.")
    loader = MigrationLoader(None)
    if any(key not in loader.disk_migrations for key in manifest.migrations):
        raise CommandError("The backup was made by a newer Databús. Upgrade this one first.")
    database = sqlite if connection.vendor == "sqlite" else postgresql
    with downtime.required():
        if not (resumed := database.read_mark() == _mark(archive)):
            if connection.introspection.django_table_names(only_existing=True):
                raise CommandError(
                    "This Databús already has a database, and a restore never overwrites one. "
                    "Use a new DATABUS_DATA_DIR and, on PostgreSQL, an empty database."
                )
            for name in filter(_is_kept, archive.namelist()):
                _extract(archive, name)
            database.load(archive, manifest.migrations, _mark(archive))
        ensure_migrated()
        publish_gtfs_zip()
        database.clear_mark()
    return manifest, resumed


def _mark(archive: ZipFile) -> int:
    """A number that tells one backup from another. It is never 0, and fits a signed 32-bit field."""
    return zlib.crc32(b"".join(member.CRC.to_bytes(4) for member in archive.infolist())) >> 1 or 1


def _open(file: IO[bytes]) -> tuple[ZipFile, Manifest]:
    with suppress(BadZipFile, EOFError, KeyError, zlib.error, msgspec.DecodeError):
        archive = ZipFile(file)
        manifest = msgspec.json.decode(archive.read(MANIFEST), type=Manifest)
        if archive.testzip() is None:
            return archive, manifest
    raise CommandError("This is not a Databús backup, or it is damaged. Nothing was restored.")


def _is_kept(name: str) -> bool:
    path = PurePosixPath(name)
    return name == SAVED_ENV or (str(path.parent) in FOLDERS and name != LEFT_OUT and not path.name.startswith("."))


def _extract(archive: ZipFile, name: str) -> None:
    path = settings.DATA_DIR / name
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with archive.open(name) as saved, private_file.writing(path) as restored:
        shutil.copyfileobj(saved, restored)
