"""What a running Databús tells its users of the data that it holds. A release and the working tree are asked alike."""

import csv
import io
import zipfile
from typing import NamedTuple

from google.protobuf.json_format import MessageToDict

CHANGE_LISTS = ("/api/cancellations/", "/api/stop-closures/", "/api/short-turns/")
SCHEDULE_LISTS = ("/api/agency/", "/api/routes/", "/api/stops/", "/api/trips/", "/api/stop-times/", "/api/shapes/")
ARRIVALS_CSV = "/admin/scoring/score/arrivals.csv"


class Answers(NamedTuple):
    lists: dict  # by path, every item of that list of the API
    histories: dict  # by run id
    zips: dict  # by where it came from, then by file, its rows
    arrivals: list
    alerts: dict  # by entity id in the feed
    changed_trips: dict


def ask(stack, session, run_ids):
    stack.command("export_gtfs", exported := stack.scratch / "exported.zip")
    zips = {name: stack.get(f"/feed/schedule/{name}", token="").content for name in ("feed.zip", "next.zip")}
    return Answers(
        {path: listed(stack, path) for path in (*SCHEDULE_LISTS, *CHANGE_LISTS, "/api/alerts/")},
        {run_id: history(stack, run_id) for run_id in run_ids},
        {name: _tables(content) for name, content in (zips | {"export_gtfs": exported.read_bytes()}).items()},
        arrivals(stack, session),
        alerts(stack),
        changed_trips(stack),
    )


def listed(stack, path):
    items = []
    while path:
        page = _json(stack, path)
        items += page.get("results", page.get("features"))
        path = page["next"] and page["next"].removeprefix(stack.url)
    return items


def history(stack, run_id):
    return _json(stack, f"/api/runs/{run_id}/history/")


def arrivals(stack, session):
    return list(csv.DictReader(io.StringIO(session.page(stack, ARRIVALS_CSV))))


def alerts(stack):
    return {
        each.id: MessageToDict(each.alert, preserving_proto_field_name=True) for each in stack.feed("alerts").entity
    }


def changed_trips(stack):
    """By trip id, start date and start time, what TripUpdates says: "canceled", or the stops that are skipped."""
    changed = {}
    for entity in stack.feed("trip_updates").entity:
        trip, calls = entity.trip_update.trip, entity.trip_update.stop_time_update
        skipped = [call.stop_id for call in calls if call.schedule_relationship == call.SKIPPED]
        if change := ("canceled" if trip.schedule_relationship == trip.CANCELED else skipped):
            changed[trip.trip_id, trip.start_date, trip.start_time] = change
    return changed


def differences(before, after, where=""):
    """Where a later answer does not say what an earlier one did. It may have more fields, but not more items."""
    if isinstance(before, dict) and isinstance(after, dict):
        pairs = [(key, value, after.get(key, "(missing)")) for key, value in before.items()]
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        pairs = zip(range(len(before)), before, after, strict=True)
    else:
        return [] if before == after else [f"{where}: {before!r:.500} became {after!r:.500}"]
    return [each for key, old, new in pairs for each in differences(old, new, f"{where}[{key!r}]")]


def _json(stack, path):
    reply = stack.get(path)
    assert reply.ok, f"{path} gave {reply.status_code}: {reply.text}"
    return reply.json()


def _tables(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: list(csv.DictReader(io.StringIO(archive.read(name).decode()))) for name in archive.namelist()}
