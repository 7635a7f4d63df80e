from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from feed import atomic_file
from feed.schedule import active
from feed.schedule.edition import Edition


class Command(BaseCommand):
    help = "Write the active schedule, with its corrections, as a GTFS zip."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("out", metavar="OUT.zip", type=Path)

    def handle(self, out: Path, **_: Any) -> None:
        if (version := active.version()) is None:
            raise CommandError("There is no active schedule. Import one with: databus import_gtfs ZIP_OR_URL")
        try:
            out.parent.mkdir(parents=True, exist_ok=True)
            with atomic_file.replacing(out) as draft, draft.open("wb") as file:
                Edition(version).write(file)
        except OSError as error:
            raise CommandError(f"{out} cannot be written: {error.strerror}.") from error
        self.stdout.write(f"{version} is written to {out}.")
