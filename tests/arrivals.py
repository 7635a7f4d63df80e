"""Stored runs and arrivals, written directly, for tests of what reads them."""

from datetime import UTC, datetime

from realtime_engine.fleet.models import Vehicle
from realtime_engine.runs import history
from realtime_engine.runs.models import Run
from realtime_engine.tracking.visits import Visit
from tests.town import MONDAY, at

EIGHT = int(at("08:00"))


def stored_run(trip_id="out", route_id="R", opened_at=EIGHT - 60, start_date=MONDAY):
    opened = datetime.fromtimestamp(opened_at, UTC)
    return Run.objects.create(
        origin="person",
        vehicle=Vehicle.objects.get_or_create(id="7")[0],
        trip_id=trip_id,
        start_date=start_date,
        start_time="08:00:00",
        route_id=route_id,
        state="Completed",
        opened_at=opened,
        ended_at=opened,
    )


def arrive(run, stretch, arrived_at, *, dwell_s=10, late_s=0, running_s=260, recorded_at=None, sequence=None):
    """`stretch` reads "AB", or "A" for a first stop. With no `late_s`, the trip keeps no timetable."""
    due_at = None if late_s is None else arrived_at - late_s
    departed_at = None if dwell_s is None else arrived_at + dwell_s
    sequence = sequence or ord(stretch[-1]) - ord("A") + 1
    call = sequence, stretch[-1], arrived_at, departed_at, due_at, due_at
    visit = Visit(run.id, run.route_id, *call, stretch[:-1], running_s, 200)
    history.record([], [visit], recorded_at or departed_at or arrived_at)
    return visit
