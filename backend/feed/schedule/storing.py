"""Read a zip, and store it as a version that nobody reads yet."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from feed.gtfs.archive import open_archive
from feed.gtfs.cleaning import LINES_PER_PROGRESS, CleanCopy
from feed.gtfs.errors import Report
from feed.schedule import chunks, corrections, indexing
from feed.schedule.models import Agency, Route, Stop, StopTime, Trip, Version
from feed.timetable.builder import build_timetable, refuse_if_unusable
from feed.timetable.clock import parse_date
from feed.timetable.network import Shape
from feed.timetable.small_files import read_shapes
from feed.timetable.timetable import Timetable

READING_SHARE = 0.5  # of an import's time

OnProgress = Callable[[str, float], None]  # what is being done, and the share of the import that is over


@dataclass
class Reading:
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


def read(path: Path, scratch: Path, on_progress: OnProgress) -> Reading:
    report = Report()
    with open_archive(path, report) as archive:
        copy = CleanCopy(archive, scratch, lambda name, share: on_progress(f"Reading {name}", share * READING_SHARE))
        shapes = read_shapes(copy.rows, report)
        timetable = build_timetable(copy.rows, report, shapes)
        refuse_if_unusable(timetable, report)
        return Reading(copy, copy.finish(), timetable, shapes, report)


def store(reading: Reading, source: str, on_progress: OnProgress) -> Version:
    first_day, last_day = reading.days()
    version = Version.objects.create(
        source=source,
        digest=reading.digest,
        label=reading.label(),
        zone=reading.timetable.zone.key,
        first_day=first_day,
        last_day=last_day,
        trips_tracked=len(reading.timetable.trips),
        trips_untracked=reading.report.untracked,
        problems=reading.report.counts.total(),
    )
    on_progress("Storing the files", READING_SHARE)
    for name, path in reading.copy.paths.items():
        with path.open("rb") as file:
            chunks.store(version, name, file)
    chunks.store_timetable(version, reading.timetable)
    indexing.index_report(version, reading.report)
    indexing.index_shapes(version, reading.shapes.values())
    for model in (Agency, Route, Stop, Trip):
        indexing.index_rows(version, model, reading.copy.copied_rows(model.FILE))
    indexing.index_rows(version, StopTime, _stop_times(reading.copy, on_progress))
    corrections.apply_to_rows(version)
    return version


def _stop_times(copy: CleanCopy, on_progress: OnProgress) -> Iterator[list[str]]:
    for number, cells in enumerate(copy.copied_rows(StopTime.FILE)):
        if not number % LINES_PER_PROGRESS:
            share = number / (copy.row_counts[StopTime.FILE] + 1)
            on_progress("Storing stop times", READING_SHARE + share * (1 - READING_SHARE))
        yield cells
