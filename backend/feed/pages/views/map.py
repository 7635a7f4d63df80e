"""The live map, and the data that it draws."""

import gzip
import time

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.cache import get_conditional_response
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from feed.changes.in_force import current_plan
from feed.pages import alerts, map_data, published
from feed.pages.stops import directory_of
from feed.plan.plan import Plan
from feed.publishing import files
from feed.publishing.views import accepts_gzip
from feed.schedule import active

FEED_TITLES = {"vehicle_positions": _("Vehicle positions"), "trip_updates": _("Trip updates"), "alerts": _("Alerts")}


@require_safe
@never_cache
def show_map(request: HttpRequest) -> HttpResponse:
    """Show the map or, with `?live`, only its parts that change."""
    if (timetable := active.timetable()) is None:
        return render(request, "pages/welcome.html")
    now = time.time()
    context = {
        "agencies": [name for name in timetable.agencies.values() if name],
        "routes": directory_of(timetable).routes,
        "notices": alerts.notices(alerts.all_alerts(), timetable, now),
        "feeds": [_feed(request, name, now) for name in files.REALTIME_FEEDS],
        "schedule_url": request.build_absolute_uri(reverse(files.SCHEDULE_ZIP)),
        "is_live": published.latest_build("vehicle_positions").is_fresh(now),
        "tile_url": settings.MAP_TILE_URL,
        "tile_attribution": settings.MAP_TILE_ATTRIBUTION,
    }
    return render(request, "pages/map_live.html" if "live" in request.GET else "pages/map.html", context)


@require_safe
def network(request: HttpRequest) -> HttpResponse:
    return _respond(request, map_data.network(_plan().timetable))


@require_safe
def buses(request: HttpRequest) -> HttpResponse:
    now, builds = time.time(), map(published.latest_build, ("vehicle_positions", "trip_updates"))
    positions, updates = (build if build.is_fresh(now) else None for build in builds)
    return _respond(request, map_data.buses(_plan(), positions, updates))


def _plan() -> Plan:
    if (plan := current_plan()) is None:
        raise Http404
    return plan


def _feed(request: HttpRequest, name: str, now: float) -> dict[str, object]:
    build = published.latest_build(name)
    return {
        "name": name,
        "title": FEED_TITLES[name],
        "url": request.build_absolute_uri(reverse(files.realtime(name))),
        "json_url": reverse(files.realtime(name, "json")),
        "age_s": max(round(now - build.built_at), 0) if build.built_at else None,
        "is_fresh": build.is_fresh(now),
    }


def _respond(request: HttpRequest, body: map_data.Body) -> HttpResponse:
    headers = {"ETag": f'W/"{body.digest}"', "Cache-Control": "no-cache", "Vary": "Accept-Encoding"}
    if unchanged := get_conditional_response(request, headers["ETag"]):
        return HttpResponse(status=unchanged.status_code, headers=headers)
    if accepts_gzip(request):
        return HttpResponse(body.compressed, "application/json", headers=headers | {"Content-Encoding": "gzip"})
    return HttpResponse(gzip.decompress(body.compressed), "application/json", headers=headers)
