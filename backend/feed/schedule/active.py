"""The active schedule, as each process reads it from memory."""

import os
import tempfile
import threading
from pathlib import Path

from msgspec.structs import replace

from feed.plan.errors import RefusedError
from feed.schedule import chunks, corrections
from feed.schedule.edition import Edition
from feed.schedule.models import Agency, Route, Stop, Version
from feed.timetable import packed_form
from feed.timetable.builder import load_timetable
from feed.timetable.timetable import Timetable

_FIELDS_BY_COLUMN = {
    "stop_name": "name",
    "route_short_name": "short_name",
    "route_long_name": "long_name",
    "route_color": "color",
    "route_text_color": "text_color",
}

_loaded: dict[tuple[object, ...], Timetable] = {}
_locks: dict[int, threading.Lock] = {}  # by process, since a forked worker may inherit its parent's already held


def version() -> Version | None:
    return Version.objects.filter(state=Version.State.ACTIVE).first()


def exists() -> bool:
    return Version.objects.filter(state=Version.State.ACTIVE).exists()


def timetable() -> Timetable | None:
    """The active timetable, for one small query. It is the same object until there is a switch or a correction."""
    if (current := version()) is None:
        return None
    key = current.pk, current.digest, current.feed_version, current.corrected_at
    with _locks.setdefault(os.getpid(), threading.Lock()):
        if key not in _loaded:
            _loaded.clear()
            _loaded[key] = load(current)
        return _loaded[key]


def required_timetable() -> Timetable:
    if (found := timetable()) is None:
        raise RefusedError({"detail": "No schedule is active. Import one first."})
    return found


def days_left() -> int | None:
    """Days of service after today, negative once it has run out; None with no schedule.

    A staged version counts if it takes over with no gap.
    """
    last = _last_in_line()
    return last.days_left() if last else None


def expiry_warning() -> str:
    """A sentence for people from 30 days before the schedule runs out; otherwise blank."""
    last = _last_in_line()
    return last.expiry_warning() if last else ""


def _last_in_line() -> Version | None:
    last = version()
    for staged in Version.objects.filter(state=Version.State.STAGED).order_by("activate_on"):
        if last and last.last_day and staged.activate_on and (staged.activate_on - last.last_day).days <= 1:
            last = staged
    return last


def load(current: Version) -> Timetable:
    packed = packed_form.unpack(b"".join(chunks.read(current, chunks.TIMETABLE)) or _repack(current))
    overlay = corrections.overlay(current)
    for agency_id, values in overlay.get(Agency.FILE, {}).items():
        packed.agencies[agency_id] = values.get("agency_name", packed.agencies[agency_id])
    for stop_id in overlay.get(Stop.FILE, {}).keys() & packed.stops.keys():
        packed.stops[stop_id] = replace(packed.stops[stop_id], **_fields(overlay[Stop.FILE][stop_id]))
    for route_id in overlay.get(Route.FILE, {}).keys() & packed.routes.keys():
        packed.routes[route_id] = replace(packed.routes[route_id], **_fields(overlay[Route.FILE][route_id]))
    return packed.timetable(current.feed_version)


def _fields(values: dict[str, str]) -> dict[str, str]:
    return {_FIELDS_BY_COLUMN[column]: value for column, value in values.items() if column in _FIELDS_BY_COLUMN}


def _repack(current: Version) -> bytes:
    """Build the timetable again from the stored files, as it was packed in another format."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "feed.zip")
        with path.open("wb") as file:
            Edition(current, corrected=False).write(file)
        chunks.store_timetable(current, load_timetable(path))
    return b"".join(chunks.read(current, chunks.TIMETABLE))
