"""Build a timetable from GTFS rows, leaving out the trips that cannot be tracked."""

import sys
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import astuple

from feed.gtfs.archive import open_archive
from feed.gtfs.errors import GtfsError, Problem, Report
from feed.timetable import small_files
from feed.timetable.calendar import Service
from feed.timetable.cells import Row, Rows, first_rows, line_of
from feed.timetable.network import Route, Shape
from feed.timetable.stop_times import ON_DEMAND, BrokenTripError, StopTimes
from feed.timetable.timetable import Timetable
from feed.timetable.trips import Headway, Trip

PROBLEMS_IN_A_REFUSAL = 5


def build_timetable(rows: Rows, report: Report | None = None, shapes: dict[str, Shape] | None = None) -> Timetable:
    """Read each file once. What is left out, and why, goes in `report`. Pass `shapes` if they are already read."""
    report = report or Report()
    zone, agencies = small_files.read_agencies(rows, report)
    stops = small_files.read_stops(rows, report)
    maker = _TripMaker(
        small_files.read_routes(rows, agencies, report),
        small_files.read_services(rows, report),
        small_files.read_shapes(rows, report) if shapes is None else shapes,
        *small_files.read_headways(rows),
        StopTimes(rows, stops),
        report,
    )
    trips, listed = {}, set()
    for row in first_rows(rows, "trips.txt", "trip_id", report):
        listed.add(row["trip_id"])
        try:
            trips[row["trip_id"]] = maker.trip(row)
        except BrokenTripError as broken:
            report.add(broken.problem._replace(trip_id=row["trip_id"]))
    maker.report_strays(listed)
    return Timetable(zone, stops, maker.routes, maker.services, trips, agencies, small_files.read_feed_version(rows))


def refuse_if_unusable(timetable: Timetable, report: Report) -> None:
    """Refuse a schedule that has no trip that works, counting those that run on demand."""
    if timetable.trips or any(problem.cause == ON_DEMAND for problem in report.problems):
        return
    needs = {
        "stops.txt has no stop with a position": timetable.stops,
        "routes.txt has no routes": timetable.routes,
        "Neither calendar.txt nor calendar_dates.txt says when trips run": timetable.services,
    }
    lack = next((text for text, found in needs.items() if not found), "trips.txt has no trip that can be tracked")
    raise GtfsError("\n".join([f"{lack}.", *map(str, report.problems[:PROBLEMS_IN_A_REFUSAL])]))


@dataclass
class _TripMaker:
    routes: dict[str, Route]
    services: dict[str, Service]
    shapes: dict[str, Shape]
    headways: dict[str, set[Headway]]
    headway_faults: dict[str, Problem]
    stop_times: StopTimes
    report: Report

    def __post_init__(self) -> None:
        self._missing_shapes = {""}

    def trip(self, row: Row) -> Trip:
        trip_id, route_id, service_id = row["trip_id"], row["route_id"], row["service_id"]
        if route_id not in self.routes:
            raise BrokenTripError(Problem("trips.txt", line_of(row), f"route_id {route_id!r} is not in routes.txt"))
        if service_id not in self.services:
            cause = f"service_id {service_id!r} has no usable row in calendar.txt or calendar_dates.txt"
            raise BrokenTripError(Problem("trips.txt", line_of(row), cause))
        if trip_id in self.headway_faults:
            raise BrokenTripError(self.headway_faults[trip_id])
        timing, start_s = self.stop_times.timing(trip_id, self._shape(row))
        return Trip(
            trip_id,
            sys.intern(route_id),
            sys.intern(service_id),
            timing,
            start_s,
            sys.intern(row.get("trip_headsign", "")),
            self._direction(row),
            sys.intern(row.get("block_id", "")),
            sys.intern(row.get("shape_id", "")),
            tuple(sorted(self.headways.get(trip_id, ()), key=astuple)),
        )

    def report_strays(self, listed: set[str]) -> None:
        for trip_id in self.stop_times.trip_ids():
            if trip_id not in listed:
                line = self.stop_times.first_line(trip_id)
                self.report.add(Problem("stop_times.txt", line, f"trip_id {trip_id!r} is not in trips.txt"))
        for trip_id in sorted(self.headways.keys() - listed):
            self.report.add(Problem("frequencies.txt", None, f"trip_id {trip_id!r} is not in trips.txt"))

    def _shape(self, row: Row) -> Shape | None:
        shape_id = row.get("shape_id", "")
        if shape_id not in self.shapes and shape_id not in self._missing_shapes:
            self._missing_shapes.add(shape_id)
            cause = f"shape_id {shape_id!r} is not in shapes.txt, so its trips are tracked from stop to stop"
            self.report.add(Problem("trips.txt", line_of(row), cause))
        return self.shapes.get(shape_id)

    def _direction(self, row: Row) -> int | None:
        text = row.get("direction_id", "")
        if text not in ("", "0", "1"):
            self.report.add(Problem("trips.txt", line_of(row), f"direction_id {text!r} is neither 0 nor 1"))
        return {"0": 0, "1": 1}.get(text)


def load_timetable(path: Path) -> Timetable:
    """Raises GtfsError for a schedule that cannot work at all."""
    report = Report()
    with open_archive(path, report) as archive:
        timetable = build_timetable(archive.rows, report)
    refuse_if_unusable(timetable, report)
    return timetable
