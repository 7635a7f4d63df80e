"""Read and check a GTFS zip, before anything is stored."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from feed.gtfs.archive import open_archive
from feed.gtfs.clean_copy import CleanCopy
from feed.gtfs.errors import Report
from feed.timetable.builder import build_timetable, refuse_if_unusable
from feed.timetable.clock import parse_date
from feed.timetable.network import Shape
from feed.timetable.small_files import read_shapes
from feed.timetable.timetable import Timetable

READING_SHARE = 0.5  # of an import's time

OnProgress = Callable[[str, float], None]  # what is being done, and the share of the import that is over


@dataclass
class ParsedSchedule:
    """A schedule that has been read and found usable."""

    copy: CleanCopy
    digest: str
    timetable: Timetable
    shapes: dict[str, Shape]
    report: Report

    def days(self) -> tuple[date | None, date | None]:
        """The first and last days of service. feed_info.txt may name an earlier end."""
        if not (spans := self._spans(date.min)):
            return None, None
        last_day = max(last for _, last in spans)
        with suppress(ValueError):
            last_day = min(last_day, parse_date(self._first_row("feed_info.txt").get("feed_end_date", "")))
        return min(first for first, _ in spans), last_day

    def next_day(self, now: float) -> date | None:
        """The first day of service from today on."""
        return min((first for first, _ in self._spans(self.timetable.date_at(now))), default=None)

    def label(self) -> str:
        """The publisher's feed_version, or one of ours. Blank if no valid feed_info.txt could hold it."""
        if "feed_info.txt" in self.copy.paths.keys() - self.copy.row_counts.keys():
            return ""
        agency = self._first_row("agency.txt")
        has_publisher = self._first_row("feed_info.txt") or (agency.get("agency_name") and agency.get("agency_url"))
        return self.timetable.feed_version or (self.digest[:12] if has_publisher else "")

    def _spans(self, since: date) -> list[tuple[date, date]]:
        services = self.timetable.services
        used = {trip.service_id for trip in self.timetable.trips.values()} or services.keys()
        return [span for service_id in used if (span := services[service_id].span(since))]

    def _first_row(self, name: str) -> dict[str, str]:
        table = self.copy.copied_rows(name) if name in self.copy.row_counts else iter(())
        return dict(zip(next(table, []), next(table, []), strict=False))


def read(path: Path, scratch: Path, on_progress: OnProgress) -> ParsedSchedule:
    report = Report()
    with open_archive(path, report) as archive:
        copy = CleanCopy(archive, scratch, lambda name, share: on_progress(f"Reading {name}", share * READING_SHARE))
        shapes = read_shapes(copy.rows, report)
        timetable = build_timetable(copy.rows, report, shapes)
        refuse_if_unusable(timetable, report)
        return ParsedSchedule(copy, copy.finish(), timetable, shapes, report)
