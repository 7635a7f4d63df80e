import sys
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import OperationalError

from databus import private_file
from databus.maintenance import backups


class Command(BaseCommand):
    help = "Writes the database and the secrets to one zip. Databús may be running."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("out", metavar="OUT.zip", help="a file, or - for standard output")

    def handle(self, *, out: str, **_: Any) -> None:
        try:
            if out != "-":
                if (path := Path(out)).exists() and not path.is_file():
                    raise CommandError(f"{path} is not a file. Give a name such as databus.zip.")
                with private_file.writing(path) as file:
                    backups.write(file)
                self.stdout.write(f"Wrote {out}. It holds secrets: keep it private, and on another machine.")
            elif sys.stdout.isatty():
                raise CommandError("Standard output is a terminal. Redirect it to a file; with compose, add -T too.")
            else:
                backups.write(sys.stdout.buffer)
        except OSError as error:
            raise CommandError(f"No backup was written to {out}: {error.strerror}.") from None
        except OperationalError as error:
            raise CommandError(f"No backup was written, since the database could not be copied: {error}") from None
