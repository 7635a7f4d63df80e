"""What people call the things in a schedule, and matching and ordering those names as they expect."""

import re
import unicodedata
from collections.abc import Iterator
from datetime import datetime

from feed.timetable.clock import format_time
from feed.timetable.timetable import Timetable


def folded(text: str) -> str:
    """The text without case or accents."""
    if text.isascii():
        return text.lower()
    return "".join(each for each in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(each))


def naturally(name: str) -> str:
    """A key by which route 9 comes before 9A, and both before 10."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(12), folded(name))


FIELDS = ("agency_id", "route_id", "stop_id", "trip_id")


def clock(moment: float, timetable: Timetable) -> str:
    return f"{datetime.fromtimestamp(moment, timetable.zone):%H:%M}"


def label(timetable: Timetable, field: str, gtfs_id: str) -> str:
    """An id that the schedule lacks is its own label."""
    if field == "agency_id" and gtfs_id in timetable.agencies:
        return timetable.agencies[gtfs_id]
    if field == "route_id" and (route := timetable.routes.get(gtfs_id)):
        return f"{route.short_name} {route.long_name}".strip() or route.id
    if field == "stop_id" and (stop := timetable.stops.get(gtfs_id)):
        return f"{stop.name} ({stop.code or stop.id})"
    if field == "trip_id" and (trip := timetable.trips.get(gtfs_id)):
        start = format_time(trip.start_s).rpartition(":")[0]
        return f"{timetable.routes[trip.route_id].name} {start} → {trip.destination} ({trip.id})"
    return gtfs_id


def search(timetable: Timetable, field: str, words: str) -> Iterator[tuple[str, str]]:
    """The ids and labels that hold every word, whatever the case and the accents. An exact id comes first."""
    tables = (timetable.agencies, timetable.routes, timetable.stops, timetable.trips)
    ids, exact, wanted = tables[FIELDS.index(field)], words.strip(), folded(words).split()
    if exact and exact in ids:
        yield exact, label(timetable, field, exact)
    for gtfs_id in ids:
        if gtfs_id and gtfs_id != exact:
            text = label(timetable, field, gtfs_id)
            if all(map(folded(f"{text} {gtfs_id}").__contains__, wanted)):
                yield gtfs_id, text
