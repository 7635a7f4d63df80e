from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils import timezone

from feed.admin_mixins import ReadOnlyAdmin
from feed.schedule import active
from feed.timetable.names import naturally
from feed.timetable.timetable import Timetable
from schedule_engine.scoring import charts, export, punctuality
from schedule_engine.scoring.forms import Selection
from schedule_engine.scoring.models import Score
from schedule_engine.scoring.report import Calls, Quality, report


@admin.register(Score)
class ScoreAdmin(ReadOnlyAdmin):
    def get_urls(self) -> list[URLPattern]:
        return [
            path("", self.admin_site.admin_view(self.changelist_view), name="scoring_score_changelist"),
            path("arrivals.csv", self.admin_site.admin_view(self.download), name="scoring_arrivals"),
        ]

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        timetable = active.timetable()
        form = self._selection(request, timetable)
        context = self.admin_site.each_context(request) | {"title": "Accuracy and punctuality", "form": form}
        if form.is_valid():
            context |= _findings(form, _route_names(timetable))
        return TemplateResponse(request, "scoring/accuracy.html", context, status=400 if form.errors else 200)

    def download(self, request: HttpRequest) -> HttpResponseBase:
        timetable = active.timetable()
        form = self._selection(request, timetable)
        if not form.is_valid():
            return self.changelist_view(request)
        days, zone = form.days(), timetable.zone if timetable else timezone.get_default_timezone()
        stop_names = {stop.id: stop.name for stop in timetable.stops.values()} if timetable else {}
        return StreamingHttpResponse(
            export.streamed(export.chunks(days, form.cleaned_data["route"], zone, stop_names)),
            content_type="text/csv; charset=utf-8",
            headers={"Content-Disposition": f'attachment; filename="arrivals-{days[0]}-to-{days[-1]}.csv"'},
        )

    def _selection(self, request: HttpRequest, timetable: Timetable | None) -> Selection:
        if not self.has_view_permission(request):
            raise PermissionDenied
        today = timezone.localdate(timezone=timetable.zone if timetable else None)
        return Selection(request.GET, today, _route_names(timetable))


def _route_names(timetable: Timetable | None) -> dict[str, str]:
    routes = timetable.routes.values() if timetable else []
    return {route.id: route.name for route in sorted(routes, key=lambda route: naturally(route.name))}


def _findings(form: Selection, names: dict[str, str]) -> dict[str, Any]:
    days, chosen = form.days(), form.cleaned_data
    found = report(days[0], days[-1], chosen["route"], has_run=chosen["trips"] == "current")
    route_ids = sorted({*found.by_route, *found.calls_by_route}, key=lambda each: naturally(names.get(each) or each))
    return {
        "report": found,
        "by_horizon": charts.by_horizon(found),
        "by_day": charts.by_day(found, days),
        "routes": [
            (each, names.get(each, each), found.by_route.get(each, Quality()), found.calls_by_route.get(each, Calls()))
            for each in route_ids
        ],
        "early_min": punctuality.EARLY_S // 60,
        "late_min": punctuality.LATE_S // 60,
    }
