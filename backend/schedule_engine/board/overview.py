"""The board's first page."""

import time
from collections import Counter

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from feed.alerts import checks
from feed.changes.in_force import current_changes
from feed.plan.plan import Plan
from feed.timetable import names
from feed.timetable.names import folded
from schedule_engine.board import change_views, rows, vehicles
from schedule_engine.board.access import board_page
from schedule_engine.board.forms import Filters
from schedule_engine.board.rows import TONES, TripRow, TripStatus

ROWS_PER_PAGE = 50
SPARE_SHOWN = 50


@board_page
def trips(request: HttpRequest, plan: Plan) -> HttpResponse:
    now = time.time()
    today = plan.timetable.date_at(now)
    filters = Filters({"day": today.isoformat()} | request.GET.dict(), plan.timetable)
    filters.is_valid()  # a filter that is not understood is shown with its error, and not applied
    asked = filters.cleaned_data
    day = asked.get("day") or today
    words = folded(asked.get("q", "")).split()
    found = [row for row in rows.of_day(plan, day, now) if _matches(row, asked.get("route", ""), words)]
    counts, current = Counter(row.status for row in found), [row for row in found if row.is_current(now)]
    show = asked.get("show") or ("now" if day == today else "all")
    listed = {"now": current, "all": found}.get(show, [row for row in found if row.status == show])
    page = Paginator(listed, ROWS_PER_PAGE).get_page(request.GET.get("page"))
    spare = vehicles.without_run()
    context = {
        "filters": filters,
        "show": show,
        "is_today": day == today,
        "current_count": len(current),
        "all_count": len(found),
        "tiles": [(status, counts[status], TONES.get(status, "")) for status in TripStatus],
        "page": page,
        "rows": [row.shown() for row in page],
        "assigning": asked.get("vehicle"),
        "spare": spare[:SPARE_SHOWN],
        "spare_count": len(spare),
        "changes": change_views.listed(current_changes(plan, now), plan),
        "alert_problems": checks.with_problems(plan.timetable),
        "clock": names.clock(now, plan.timetable),
    }
    return render(request, "board/trips.html", context)


def _matches(row: TripRow, route_id: str, words: list[str]) -> bool:
    trip = row.instance.trip
    if route_id not in ("", trip.route_id):
        return False
    if not words:
        return True
    text = folded(f"{trip.id} {trip.block_id} {trip.destination} {row.run.vehicle_id if row.run else ''}")
    return all(word in text for word in words)
