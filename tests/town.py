"""A made-up town for tests, laid out in metres east and north of its square."""

import csv
import io
import math
import zipfile
from collections import defaultdict
from datetime import datetime
from zoneinfo import ZoneInfo

from feed.gtfs.reference import WEEKDAYS
from feed.plan.plan import Plan
from feed.timetable.builder import build_timetable
from feed.timetable.geometry import METRES_PER_DEGREE, Place

SQUARE = Place(9.93, -84.08)
ZONE = "America/Costa_Rica"
MONDAY = "20270104"
HIGH_STREET = {"A": (0, 0), "B": (1000, 0), "C": (2000, 0), "D": (3000, 0)}


def place(east_m, north_m=0):
    east = east_m / math.cos(math.radians(SQUARE.latitude))
    return Place(SQUARE.latitude + north_m / METRES_PER_DEGREE, SQUARE.longitude + east / METRES_PER_DEGREE)


def at(clock, day=MONDAY, zone=ZONE):
    """The Unix time of a wall clock reading such as "08:05" or "08:05:30"."""
    return datetime.fromisoformat(f"{day}T{clock}").replace(tzinfo=ZoneInfo(zone)).timestamp()


class Town:
    """GTFS rows under construction. `tables` may be edited directly."""

    def __init__(self, stops=HIGH_STREET, zone=ZONE):
        self.tables = defaultdict(list)
        self.add("agency", agency_id="T", agency_name="Town", agency_url="https://example.org", agency_timezone=zone)
        every_day = dict.fromkeys(WEEKDAYS, 1)
        self.add("calendar", service_id="daily", start_date="20200101", end_date="20991231", **every_day)
        for stop_id, point in stops.items():
            latitude, longitude = place(*point)
            self.add("stops", stop_id=stop_id, stop_name=f"Stop {stop_id}", stop_lat=latitude, stop_lon=longitude)

    def add(self, table, **row):
        self.tables[f"{table}.txt"].append({name: str(value) for name, value in row.items()})
        return self

    def shape(self, shape_id, *points):
        for sequence, point in enumerate(points):
            lat, lon = place(*point)
            self.add("shapes", shape_id=shape_id, shape_pt_sequence=sequence, shape_pt_lat=lat, shape_pt_lon=lon)
        return self

    def trip(self, trip_id, calls, route_id="R", service_id="daily", **columns):
        """`calls` reads "A 08:00, B 08:05-08:07, C, D 08:15:30": B has a wait, and C a blank time."""
        if all(route["route_id"] != route_id for route in self.tables["routes.txt"]):
            self.add("routes", route_id=route_id, agency_id="T", route_short_name=route_id, route_type=3)
        self.add("trips", trip_id=trip_id, route_id=route_id, service_id=service_id, **columns)
        for sequence, call in enumerate(calls.split(","), 1):
            stop_id, _, times = call.strip().partition(" ")
            clocks = [f"{clock}:00" if clock.count(":") == 1 else clock for clock in times.split("-")]
            row = {"arrival_time": clocks[0], "departure_time": clocks[-1], "stop_sequence": sequence}
            self.add("stop_times", trip_id=trip_id, stop_id=stop_id, **row)
        return self

    def timetable(self):
        return build_timetable(lambda name: self.tables[name])

    def plan(self, *rules):
        return Plan(self.timetable(), rules)

    def zip(self, path):
        with zipfile.ZipFile(path, "w") as archive:
            for name, rows in self.tables.items():
                if rows:
                    text = io.StringIO()
                    writer = csv.DictWriter(text, list(dict.fromkeys(column for row in rows for column in row)))
                    writer.writeheader()
                    writer.writerows(rows)
                    archive.writestr(name, text.getvalue())
        return path
