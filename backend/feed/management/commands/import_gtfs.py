from argparse import ArgumentTypeError
from contextlib import ExitStack
from datetime import date
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from tqdm import tqdm

from feed import long_jobs
from feed.changes.in_force import changes_left_behind
from feed.gtfs.errors import GtfsError, Problem
from feed.schedule import active
from feed.schedule.download import is_url
from feed.schedule.importer import import_gtfs
from feed.schedule.models import ReportLine, Version
from feed.timetable.clock import parse_date

PROBLEMS_SHOWN = 25


def _day(text: str) -> date:
    try:
        return parse_date(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a date such as 2027-01-31") from None


class Command(BaseCommand):
    help = "Import a GTFS Schedule. Without a date it is active and published at once."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("source", metavar="ZIP_OR_URL")
        parser.add_argument("--activate-on", type=_day, metavar="DATE", help="stage it until this service day")
        parser.add_argument("--check-daily", action="store_true", help="import the URL again whenever it changes")

    def handle(self, source: str, activate_on: date | None, check_daily: bool, verbosity: int, **_: Any) -> None:
        if check_daily and not is_url(source):
            raise CommandError("--check-daily needs a URL, not a file.")
        with ExitStack() as stack:
            try:
                stack.enter_context(long_jobs.turn(wait=False))
            except long_jobs.BusyError:
                self.stderr.write("Waiting for another import, export or learning job to finish.")
            bar = stack.enter_context(tqdm(total=100, bar_format="{l_bar}{bar}| {elapsed}", leave=False, disable=None))

            def show(doing: str, share: float) -> None:
                bar.n = int(share * 100)
                bar.set_description(doing)

            try:
                job = import_gtfs(source, activate_on, check_daily=check_daily, on_progress=show)
            except GtfsError as error:
                raise CommandError(f"{error}\nNothing was imported.") from None
        if verbosity and job.version:
            self.stdout.write(job.message)
            self._report(job.version, None if verbosity > 1 else PROBLEMS_SHOWN)

    def _report(self, version: Version, most: int | None) -> None:
        self.stdout.write(f"Trips: {version.trips_tracked:,} tracked, {version.trips_untracked:,} not tracked.")
        lines = ReportLine.objects.filter(version=version)[:most]
        for each in lines:
            self.stdout.write(f"  {Problem(each.file, each.line, each.cause, each.trip_id)}")
        if more := version.problems - len(lines):
            advice = " Add -v 2 to list them, or see Import problems in the admin." if most else ""
            self.stdout.write(f"  ... and {more:,} more.{advice}")
        for other in Version.objects.filter(state=Version.State.STAGED).exclude(pk=version.pk).order_by("activate_on"):
            self.stdout.write(other.standing())
        if version.first_day and version.first_day > (version.activate_on or version.today()):
            self.stdout.write(self.style.WARNING(f"No trip runs until {version.first_day}."))
        if warning := version.expiry_warning() if version.activate_on else active.expiry_warning():
            self.stdout.write(self.style.WARNING(warning))
        for sentence in changes_left_behind():
            self.stdout.write(self.style.WARNING(sentence))
