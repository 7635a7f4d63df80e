import shutil
import sys
import tempfile
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import OperationalError

from databus.maintenance import backups


class Command(BaseCommand):
    help = "Fills a new data folder, and on PostgreSQL an empty database, from a backup."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("backup", metavar="BACKUP.zip", help="a file, or - for standard input")

    def handle(self, *, backup: str, **_: Any) -> None:
        try:
            with spooled_input() if backup == "-" else Path(backup).open("rb") as file:
                manifest, resumed = backups.restore(file)
        except (OSError, OperationalError) as error:
            raise CommandError(f"{backup} could not be restored: {error}") from None
        if resumed:
            self.stdout.write("An interrupted restore had loaded this backup. Any change made since then is kept.")
        self.stdout.write(f"Restored the backup of {manifest.made_at} into {settings.DATA_DIR}.")
        if (saved := settings.DATA_DIR / backups.SAVED_ENV).exists():
            self.stdout.write(f"The .env that it ran with is in {saved}. Copy from it what you need.")


def spooled_input() -> IO[bytes]:
    """Copy standard input to a temporary file, since a zip is read from its end."""
    file = tempfile.TemporaryFile(dir=settings.DATA_DIR)  # noqa: SIM115 (the caller closes it)
    shutil.copyfileobj(sys.stdin.buffer, file)
    return file
