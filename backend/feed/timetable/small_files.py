"""Read the files that trips refer to. A row that cannot be used is reported and left out."""

import re
from array import array
from collections import defaultdict
from contextlib import suppress
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from feed.gtfs.errors import GtfsError, LayoutError, Problem, Report
from feed.gtfs.reference import WEEKDAYS
from feed.timetable.calendar import Service
from feed.timetable.cells import Row, Rows, first_rows, flag, line_of, place, read, whole
from feed.timetable.clock import parse_date, parse_time
from feed.timetable.network import Route, Shape, Stop
from feed.timetable.trips import Headway

MOST_STARTS_PER_HEADWAY = 10_000
PLACELESS_LOCATION_TYPES = ("3", "4")  # a station's inner nodes and boarding areas


def read_agencies(rows: Rows, report: Report) -> tuple[ZoneInfo, dict[str, str]]:
    """The schedule's time zone, and its agencies' names by id."""
    agencies = list(rows("agency.txt"))
    if not agencies:
        raise GtfsError("agency.txt has no rows. It must name the agency and its time zone.")
    first = next((row for row in agencies if row.get("agency_timezone")), agencies[0])
    zone = _zone(first)
    for row in agencies:
        if row.get("agency_timezone") != first["agency_timezone"]:
            cause = f"agency_timezone differs from the first agency's. All times are read in {zone.key}"
            report.add(Problem("agency.txt", line_of(row), cause))
    return zone, {row.get("agency_id", ""): row.get("agency_name", "") for row in agencies}


def _zone(agency: Row) -> ZoneInfo:
    name = agency.get("agency_timezone", "")
    with suppress(KeyError):
        known = {each.lower(): each for each in available_timezones() - {"localtime"}}
        return ZoneInfo(known[name.lower().replace(" ", "_")])
    cause = f"agency_timezone {name!r} is not a known time zone. Use a name such as America/Costa_Rica."
    raise GtfsError(str(Problem("agency.txt", line_of(agency), cause)))


def read_stops(rows: Rows, report: Report) -> dict[str, Stop]:
    stops = {}
    for row in first_rows(rows, "stops.txt", "stop_id", report):
        try:
            where = place(row, "stop_lat", "stop_lon")
        except ValueError as error:
            if row.get("location_type") not in PLACELESS_LOCATION_TYPES:
                report.add(Problem("stops.txt", line_of(row), str(error)))
        else:
            code, parent_id = row.get("stop_code", ""), row.get("parent_station", "")
            stops[row["stop_id"]] = Stop(row["stop_id"], row.get("stop_name", ""), where, code, parent_id)
    return stops


def read_routes(rows: Rows, agencies: dict[str, str], report: Report) -> dict[str, Route]:
    routes = {}
    only_agency = next(iter(agencies)) if len(agencies) == 1 else ""
    for row in first_rows(rows, "routes.txt", "route_id", report):
        agency_id = row.get("agency_id") or only_agency
        if agency_id not in agencies:
            report.add(Problem("routes.txt", line_of(row), f"agency_id {agency_id!r} is not in agency.txt"))
        names = row.get("route_short_name", ""), row.get("route_long_name", "")
        route_type = int(text) if re.fullmatch("[0-9]{1,9}", text := row.get("route_type", "")) else None
        if not any(names) or route_type is None:
            cause = f"route {row['route_id']!r} needs a name and a numeric route_type, or trip planners may refuse it"
            report.add(Problem("routes.txt", line_of(row), cause))
        colors = _color(row, "route_color", report), _color(row, "route_text_color", report)
        routes[row["route_id"]] = Route(row["route_id"], *names, agency_id, *colors, route_type)
    return routes


def _color(route: Row, column: str, report: Report) -> str:
    text = route.get(column, "")
    digits = re.fullmatch("(#?)([0-9A-Fa-f]{6})", text)
    if text and (not digits or digits[1]):
        cause = f"{column} {text!r} is not six hexadecimal digits, such as 0055A4"
        report.add(Problem("routes.txt", line_of(route), cause))
    return digits[2] if digits else ""


def read_services(rows: Rows, report: Report) -> dict[str, Service]:
    services: dict[str, Service] = {}
    for row in first_rows(rows, "calendar.txt", "service_id", report):
        try:
            weekdays = frozenset(number for number, name in enumerate(WEEKDAYS) if read(row, name, flag))
            days = read(row, "start_date", parse_date), read(row, "end_date", parse_date)
            if days[0] > days[1]:
                report.add(Problem("calendar.txt", line_of(row), "end_date is before start_date"))
            services[row["service_id"]] = Service(weekdays, *days)
        except ValueError as error:
            report.add(Problem("calendar.txt", line_of(row), str(error)))
    for row in rows("calendar_dates.txt"):
        try:
            day, kind = read(row, "date", parse_date), row.get("exception_type", "")
            if kind not in ("1", "2"):
                raise ValueError(f"exception_type {kind!r} is neither 1 nor 2")
            runs, exceptions = kind == "1", services.setdefault(row["service_id"], Service()).exceptions
            if exceptions.setdefault(day, runs) != runs:
                raise ValueError("an earlier row says the opposite of this date, and is the one used")
        except ValueError as error:
            report.add(Problem("calendar_dates.txt", line_of(row), str(error)))
    return services


def read_shapes(rows: Rows, report: Report) -> dict[str, Shape]:
    """Read the shapes. A file that is not a readable table gives none, and trips are then tracked from stop to stop."""
    with suppress(LayoutError):
        return _read_shapes(rows, report)
    return {}


def read_feed_version(rows: Rows) -> str:
    with suppress(LayoutError):
        return next(iter([row.get("feed_version", "") for row in rows("feed_info.txt")]), "")
    return ""


def _read_shapes(rows: Rows, report: Report) -> dict[str, Shape]:
    points: dict[str, array[float]] = defaultdict(lambda: array("d"))
    for row in rows("shapes.txt"):
        try:
            point = read(row, "shape_pt_sequence", whole), *place(row, "shape_pt_lat", "shape_pt_lon")
            points[row.get("shape_id", "")].extend(point)
        except ValueError as error:
            report.add(Problem("shapes.txt", line_of(row), str(error)))
    shapes = {}
    for shape_id in list(points):
        table = np.array(points.pop(shape_id)).reshape(-1, 3)
        table = table[table[:, 0].argsort(kind="stable")]
        table = table[np.r_[True, np.diff(table, axis=0).any(axis=1)]]
        if shape_id and len(table) > 1:
            shapes[shape_id] = Shape(shape_id, table[:, 1:].copy())
    return shapes


def read_headways(rows: Rows) -> tuple[dict[str, set[Headway]], dict[str, Problem]]:
    """Each trip's headways, and the trips that have an unusable one."""
    headways: dict[str, set[Headway]] = defaultdict(set)
    faults: dict[str, Problem] = {}
    for row in rows("frequencies.txt"):
        try:
            headways[row["trip_id"]].add(_headway(row))
        except ValueError as error:
            faults.setdefault(row["trip_id"], Problem("frequencies.txt", line_of(row), str(error)))
    return dict(headways), faults


def _headway(row: Row) -> Headway:
    start_s, end_s = read(row, "start_time", parse_time), read(row, "end_time", parse_time)
    every_s = read(row, "headway_secs", whole)
    if end_s < start_s:
        raise ValueError("end_time is before start_time. After midnight, times go on from 24:00:00")
    if not every_s or (end_s - start_s) / every_s > MOST_STARTS_PER_HEADWAY:
        raise ValueError(f"headway_secs {every_s} gives more than {MOST_STARTS_PER_HEADWAY:,} departures")
    # Producers write a single departure as a period that ends as it starts.
    return Headway(start_s, max(end_s, start_s + 1), every_s, read(row, "exact_times", flag))
