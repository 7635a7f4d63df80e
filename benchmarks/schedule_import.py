"""Time `databus import_gtfs` on a generated schedule, and on a tenth of it.

    python benchmarks/schedule_import.py [--stop-times 2000000] [--postgresql]

Each import goes into a throw-away database. Exits 1 if a target is missed.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path

import psutil

from databus.data_folder import DataFolder
from databus.stack.servers import postgresql
from databus.stack.throwaway import DATABUS
from feed.gtfs.archive import write_archive
from feed.gtfs.reference import WEEKDAYS
from feed.timetable.clock import format_time

MOST_S, MOST_MB, MOST_GROWTH = 60, 500, 12
STOPS_PER_TRIP, TRIPS_PER_ROUTE, POINTS_PER_STOP = 40, 200, 15

LOAD = """
import time, psutil
from feed.schedule import active
before, began = psutil.Process().memory_info().rss, time.process_time()
active.timetable()
print(f"{time.process_time() - began:.2f} s of CPU, {(psutil.Process().memory_info().rss - before) / 1e6:.0f} MB")
"""

# Another writer, as the realtime worker is. It runs until its input is closed, and prints its longest wait.
WRITE = """
import select, sys, time
from django.contrib.auth.models import Group
print(flush=True)
longest_s = 0
while not select.select([sys.stdin], [], [], 0.1)[0]:
    began = time.monotonic()
    Group.objects.update_or_create(name="benchmark")
    longest_s = max(longest_s, time.monotonic() - began)
print(f"{longest_s:.2f} s")
"""


def stop_times(trips: int) -> Iterator[tuple[object, ...]]:
    """No two trips keep the same times, which is the worst case for memory."""
    chance = random.Random(0)
    for trip in range(trips):
        route, time_s = trip // TRIPS_PER_ROUTE, 5 * 3600 + trip % TRIPS_PER_ROUTE * 330
        for stop in range(STOPS_PER_TRIP):
            time_s += chance.randint(45, 120)
            yield (
                f"trip-{trip}",
                format_time(time_s),
                format_time(time_s),
                f"{route}-{stop}",
                stop + 1,
                0,
                0,
                stop * 0.3,
            )


def tables(size: int) -> Iterator[tuple[str, str, Iterable[Iterable[object]]]]:
    trips = size // STOPS_PER_TRIP
    routes = range(-(-trips // TRIPS_PER_ROUTE))

    def place(route: int, stops: float) -> tuple[float, float]:
        return round(40 + route * 0.002, 6), round(-74 + stops * 0.0035, 6)

    yield "agency", "agency_name agency_url agency_timezone", [("City", "https://example.org", "America/New_York")]
    yield "calendar", f"service_id {' '.join(WEEKDAYS)} start_date end_date", [("all", *"1" * 7, 20200101, 20991231)]
    yield "routes", "route_id route_short_name route_type", ((route, route, 3) for route in routes)
    stops = ((f"{r}-{s}", f"Street {r} at {s}", *place(r, s)) for r in routes for s in range(STOPS_PER_TRIP))
    yield "stops", "stop_id stop_name stop_lat stop_lon", stops
    along = range(STOPS_PER_TRIP * POINTS_PER_STOP)
    points = ((route, point, *place(route, point / POINTS_PER_STOP)) for route in routes for point in along)
    yield "shapes", "shape_id shape_pt_sequence shape_pt_lat shape_pt_lon", points
    rows = ((f"trip-{t}", t // TRIPS_PER_ROUTE, "all", t // TRIPS_PER_ROUTE, t // 10) for t in range(trips))
    yield "trips", "trip_id route_id service_id shape_id block_id", rows
    header = "trip_id arrival_time departure_time stop_id stop_sequence pickup_type drop_off_type shape_dist_traveled"
    yield "stop_times", header, stop_times(trips)


def generate(path: Path, size: int) -> None:
    write_archive(path, ((f"{name}.txt", header.split(), rows) for name, header, rows in tables(size)))


def server_cpu_s() -> float:
    """The time used so far by our PostgreSQL, its finished connections included."""
    servers = [each for each in psutil.Process().children(recursive=True) if each.name() == "postgres"]
    return sum(sum(each.cpu_times()[:4]) for each in servers)


def measure(size: int, *, on_postgresql: bool) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds (a database server's too) and peak MB of one import into an empty database."""
    with (
        tempfile.TemporaryDirectory() as folder,
        postgresql.throwaway(DataFolder(Path(folder))) if on_postgresql else nullcontext("") as database_url,
    ):
        generate(Path(folder, "feed.zip"), size)
        env = os.environ | {"DATABUS_DATA_DIR": f"{folder}/data", "DATABASE_URL": database_url}
        subprocess.run([*DATABUS, "migrate", "-v0"], env=env, check=True)
        shell = [*DATABUS, "shell", "-v0", "-c"]
        writer = subprocess.Popen([*shell, WRITE], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert writer.stdout
        writer.stdout.readline()
        began, server_before_s = time.monotonic(), server_cpu_s()
        importer = subprocess.Popen([*DATABUS, "import_gtfs", f"{folder}/feed.zip", "-v0"], env=env)
        _, status, usage = os.wait4(importer.pid, 0)
        wall_s, cpu_s = time.monotonic() - began, usage.ru_utime + usage.ru_stime
        wait = writer.communicate()[0].strip()
        cpu_s += server_cpu_s() - server_before_s
        if status or writer.returncode:
            sys.exit("The import, or the writer beside it, failed.")
        load = subprocess.check_output([*shell, LOAD], env=env, text=True).strip()
    peak_mb = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    print(f"{size:>9,} stop times: {wall_s:.1f} s, {cpu_s:.1f} s of CPU, {peak_mb:.0f} MB")
    print(f"          another writer's longest wait: {wait}; loading the timetable: {load}")
    return wall_s, cpu_s, peak_mb


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--stop-times", type=int, default=2_000_000)
    parser.add_argument("--postgresql", action="store_true", help="in place of SQLite")
    options = parser.parse_args()
    _, tenth_cpu_s, _ = measure(options.stop_times // 10, on_postgresql=options.postgresql)
    wall_s, cpu_s, peak_mb = measure(options.stop_times, on_postgresql=options.postgresql)
    print(f"Ten times the rows took {cpu_s / tenth_cpu_s:.1f} times the CPU.")
    if wall_s > MOST_S or peak_mb > MOST_MB or cpu_s / tenth_cpu_s > MOST_GROWTH:
        sys.exit(f"Missed a target: {MOST_S} s, {MOST_MB} MB, and at most {MOST_GROWTH} times the CPU.")


if __name__ == "__main__":
    main()
