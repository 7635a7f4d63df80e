"""The search for a stop, and each stop as a page, as JSON and as a QR code."""

import io
import time
from datetime import datetime
from typing import NamedTuple

import segno
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from feed.changes.in_force import current_plan
from feed.pages import alerts
from feed.pages.colors import colors_of
from feed.pages.departures import DepartureBoard, DepartureRow
from feed.pages.stops import directory_of
from feed.schedule import active
from feed.timetable.network import Stop

STOPS_PER_PAGE = 40
MAX_QUERY_LENGTH = 100
OPEN_TO_ALL = {"Access-Control-Allow-Origin": "*"}


class StopPage(NamedTuple):
    stop: Stop
    now: datetime
    is_live: bool
    departures: list[DepartureRow]
    notices: list[alerts.Notice]


@require_safe
def search(request: HttpRequest) -> HttpResponse:
    if (timetable := active.timetable()) is None:
        return redirect("map")
    directory, query = directory_of(timetable), request.GET.get("q", "")[:MAX_QUERY_LENGTH]
    page = Paginator(directory.search(query), STOPS_PER_PAGE).get_page(request.GET.get("page"))
    found = [(stop, directory.routes_at(stop), directory.destinations_from(stop)) for stop in page]
    return render(request, "pages/stops.html", {"query": query, "page": page, "found": found})


@require_safe
@never_cache
def show_stop(request: HttpRequest, stop_id: str) -> HttpResponse:
    """Show a stop's page: with `?screen` for a wall, and with `?live` only its parts that change."""
    if (page := _page(stop_id)) is None:
        return render(request, "pages/no_stop.html", status=404)
    if "live" in request.GET:
        return render(request, "pages/stop_live.html", page._asdict())
    more = {
        "routes": directory_of(active.required_timetable()).routes_at(page.stop),
        "is_screen": "screen" in request.GET,
    }
    return render(request, "pages/stop.html", page._asdict() | more)


@require_safe
@never_cache
def stop_json(request: HttpRequest, stop_id: str) -> HttpResponse:
    if (page := _page(stop_id)) is None:
        errors = {"stop_id": f"The active schedule has no stop {stop_id}."}
        return JsonResponse({"status": "error", "errors": errors}, status=404, headers=OPEN_TO_ALL)
    stop, now, is_live, departures, notices = page
    content = {
        "stop": {"stop_id": stop.id, "name": stop.name, "code": stop.code, **stop.place._asdict()},
        "now": now,
        "realtime": is_live,
        "departures": [_departure(row) for row in departures],
        "alerts": [_alert(notice) for notice in notices],
    }
    return JsonResponse(content, headers=OPEN_TO_ALL)


@require_safe
def stop_qr(request: HttpRequest, stop_id: str) -> HttpResponse:
    if (timetable := active.timetable()) is None or stop_id not in timetable.stops:
        raise Http404
    image = io.BytesIO()
    code = segno.make_qr(request.build_absolute_uri(reverse("stop", args=[stop_id])), error="m")
    code.save(image, kind="svg", light="#fff", omitsize=True)
    return HttpResponse(image.getvalue(), "image/svg+xml")


def _page(stop_id: str) -> StopPage | None:
    if (plan := current_plan()) is None or (stop := plan.timetable.stops.get(stop_id)) is None:
        return None
    now, timetable, calls = time.time(), plan.timetable, list(plan.timetable.calls_at(stop_id))
    board, its_alerts = DepartureBoard(plan, now), alerts.alerts_at(stop, calls, timetable)
    departures, notices = board.next_from(calls, its_alerts.values()), alerts.notices(its_alerts, timetable, now)
    return StopPage(stop, datetime.fromtimestamp(round(now), timetable.zone), board.is_live, departures, notices)


def _departure(row: DepartureRow) -> dict[str, object]:
    fill, text = colors_of(row.route)
    route = {"route_id": row.route.id, "route_name": row.route.name, "route_color": fill, "route_text_color": text}
    names = "status", "time", "scheduled_time", "delay_s", "every_s", "headsign", "stop_id"
    return {name: getattr(row, name) for name in names} | route | row.key._asdict()


def _alert(notice: alerts.Notice) -> dict[str, object]:
    names = "id", "header", "description", "url", "effect", "severity", "until"
    return {name: getattr(notice, name) for name in names}
