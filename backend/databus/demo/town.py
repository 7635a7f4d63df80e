"""Villa Yigüirro, a town that does not exist, as a GTFS Schedule with service at every hour of every day."""

import cmath
import math
from collections import defaultdict
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from feed.gtfs.archive import write_archive
from feed.gtfs.reference import WEEKDAYS
from feed.timetable.builder import build_timetable
from feed.timetable.clock import DAY_S, format_time
from feed.timetable.geometry import METRES_PER_DEGREE, Place
from feed.timetable.timetable import Timetable

AGENCY_ID = "villa-yiguirro"
LAYOVER_S = 180
PARK = Place(9.9020, -83.9950)
CITY_BLOCK = cmath.rect(100, math.radians(9))  # the street grid is turned a little from east

# Places are complex numbers: city blocks east, and city blocks north, of the park.
STOPS = {
    "terminal": ("Terminal", -2 - 1j),
    "parque": ("Parque Central", 1 - 1j),
    "mercado": ("Mercado", 4 - 1j),
    "escuela": ("Escuela", 7 + 1j),
    "estadio": ("Estadio", 7 + 5j),
    "biblioteca": ("Biblioteca", 3 + 7j),
    "mirador": ("Mirador", -1 + 9j),
    "beneficio": ("Beneficio de Café", -6 + 8j),
    "piscinas": ("Piscinas", -8 + 4j),
    "correo": ("Correo", -6 + 0j),
    "universidad": ("Universidad", -19 - 7j),
    "residencias": ("Residencias", -15 - 5j),
    "puente": ("Puente Viejo", -10 - 3j),
    "bomberos": ("Bomberos", -5 - 2j),
    "feria": ("Campo Ferial", 10 - 2j),
    "robles": ("Los Robles", 14 + 0j),
    "hospital": ("Hospital", 18 + 3j),
    "municipalidad": ("Municipalidad", 2 + 3j),
    "estacion": ("Antigua Estación", 2 - 4j),
    "vivero": ("Vivero", 4 - 8j),
    "lecheria": ("La Lechería", 3 - 13j),
    "cedros": ("Los Cedros", 7 - 16j),
}


class BusLine(NamedTuple):
    route_id: str
    name: str
    color: str
    buses: int
    running_s: int  # with the layover, it must divide the day evenly
    path: tuple[str | complex, ...]  # stops, and the corners between them

    @property
    def directions(self) -> list[tuple[str | complex, ...]]:
        return [self.path] if self.path[0] == self.path[-1] else [self.path, self.path[::-1]]


# fmt: off
LINES = (
    BusLine("1", "Circular", "0B7A75", buses=3, running_s=15 * 60, path=(
        "terminal", "parque", "mercado", 7 - 1j, "escuela", "estadio", 7 + 7j, "biblioteca", 1 + 7j, 0.4 + 8.4j,
        "mirador", -4 + 9.2j, "beneficio", -7.6 + 6.4j, "piscinas", -8 + 2j, -6 + 2j, "correo", -6 - 1j, "terminal",
    )),
    BusLine("2", "Universidad - Hospital", "C2410C", buses=3, running_s=12 * 60, path=(
        "universidad", -17.5 - 5.4j, "residencias", -12.5 - 4.6j, "puente", -8 - 2j, "bomberos", -3 - 2j, -3 - 1j,
        "terminal", "parque", "mercado", 5 - 1j, 5 - 2j, "feria", 12.4 - 1.6j, "robles", 15.5 + 2.2j, "hospital",
    )),
    BusLine("3", "Biblioteca - Los Cedros", "6D28D9", buses=2, running_s=9 * 60, path=(
        "biblioteca", 2 + 7j, "municipalidad", 2 + 1j, 0 + 1j, 0 - 1j, "parque", 2 - 1j, "estacion", 2 - 6j, "vivero",
        4.2 - 10.5j, "lecheria", 4 - 15.2j, "cedros",
    )),
)
# fmt: on

BLOCKS = {f"{line.route_id}{number + 1:02}": (line, number) for line in LINES for number in range(line.buses)}

Tables = dict[str, list[dict[str, str]]]


def timetable() -> Timetable:
    tables = _tables()
    return build_timetable(lambda name: tables[name])


def write_zip(path: Path) -> None:
    write_archive(path, ((name, rows[0].keys(), map(dict.values, rows)) for name, rows in _tables().items()))


def _tables() -> Tables:
    tables: Tables = defaultdict(list)
    name, url = "Buses de Villa Yigüirro", "https://example.org"
    _add(tables, "agency", agency_id=AGENCY_ID, agency_name=name, agency_url=url, agency_timezone="America/Costa_Rica")
    _add(tables, "feed_info", feed_publisher_name=name, feed_publisher_url=url, feed_lang="es", feed_version="demo")
    _add(tables, "calendar", service_id="daily", start_date=20200101, end_date=20991231, **dict.fromkeys(WEEKDAYS, 1))
    for stop_id, (stop_name, _) in STOPS.items():
        latitude, longitude = _place(stop_id)
        _add(tables, "stops", stop_id=stop_id, stop_name=stop_name, stop_lat=latitude, stop_lon=longitude)
    for line in LINES:
        _add_route(tables, line)
    for block_id, (line, number) in BLOCKS.items():
        _add_block(tables, block_id, line, number)
    return tables


def _add_route(tables: Tables, line: BusLine) -> None:
    names = {"route_short_name": line.route_id, "route_long_name": line.name}
    colors = {"route_color": line.color, "route_text_color": "FFFFFF"}
    _add(tables, "routes", route_id=line.route_id, agency_id=AGENCY_ID, route_type=3, **names, **colors)
    for direction, path in enumerate(line.directions):
        for sequence, (lat, lon) in enumerate(map(_place, path)):
            point = {"shape_pt_sequence": sequence, "shape_pt_lat": lat, "shape_pt_lon": lon}
            _add(tables, "shapes", shape_id=f"{line.route_id}-{direction}", **point)


def _add_block(tables: Tables, block_id: str, line: BusLine, number: int) -> None:
    """Add one bus's trips for a day. They end as the next day's begin, so the bus never leaves the road."""
    trip_s = line.running_s + LAYOVER_S
    first_s = number * trip_s * len(line.directions) // line.buses
    for count, start_s in enumerate(range(first_s, first_s + DAY_S, trip_s)):
        direction = count % len(line.directions)
        trip_id, calls = f"{block_id}-{count + 1}", _calls(line.directions[direction])
        route = {"route_id": line.route_id, "direction_id": direction, "shape_id": f"{line.route_id}-{direction}"}
        headsign = STOPS[calls[-1][0]][0]
        _add(tables, "trips", trip_id=trip_id, service_id="daily", block_id=block_id, trip_headsign=headsign, **route)
        for sequence, (stop_id, share) in enumerate(calls, 1):
            clock = format_time(start_s + round(share * line.running_s))
            times = {"arrival_time": clock, "departure_time": clock}
            _add(tables, "stop_times", trip_id=trip_id, stop_id=stop_id, stop_sequence=sequence, **times)


def _calls(path: tuple[str | complex, ...]) -> list[tuple[str, float]]:
    """Each stop, with the share of the path that lies before it."""
    along = [0.0, *accumulate(abs(after - before) for before, after in pairwise(map(_point, path)))]
    return [(step, each / along[-1]) for step, each in zip(path, along, strict=True) if isinstance(step, str)]


def _point(step: str | complex) -> complex:
    return STOPS[step][1] if isinstance(step, str) else step


def _place(step: str | complex) -> Place:
    degrees = _point(step) * CITY_BLOCK / METRES_PER_DEGREE
    east = degrees.real / math.cos(math.radians(PARK.latitude))
    return Place(round(PARK.latitude + degrees.imag, 6), round(PARK.longitude + east, 6))


def _add(tables: Tables, table: str, **row: object) -> None:
    tables[f"{table}.txt"].append({column: str(value) for column, value in row.items()})
