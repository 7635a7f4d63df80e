"""See what a version changes, then stage it, activate it or roll back to it."""

from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from feed.admin_mixins import ReadOnlyAdmin
from feed.schedule import activation, active, differences
from feed.schedule.models import ReportLine, Version
from feed.timetable.clock import parse_date

PROBLEMS_SHOWN = 20


@admin.register(Version)
class VersionAdmin(ReadOnlyAdmin):
    list_display = ("__str__", "state", "activate_on", "source", "imported_at", "first_day", "last_day", "problems")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Version]:
        return Version.objects.filter(state__in=Version.USABLE)

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(self.move_view))
        return [path("<int:pk>/move/", view, name="schedule_version_move"), *super().get_urls()]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"previous": activation.previous()})

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        version = context["original"]
        baseline = activation.previous() if version.state == Version.State.ACTIVE else active.version()
        context |= {
            "title": str(version),
            "subtitle": None,
            "baseline": baseline,
            "changes": differences.between(baseline, version) if baseline else [],
            "problems": ReportLine.objects.filter(version=version)[:PROBLEMS_SHOWN],
        }
        return super().render_change_form(request, context, *args, **kwargs)

    def move_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        if not request.user.has_perm("schedule.change_version"):
            raise PermissionDenied
        version = get_object_or_404(self.get_queryset(request), pk=pk)
        try:
            if version.state != Version.State.ACTIVE:
                _move(version, request.POST.get("move", ""), request.POST.get("day", ""))
        except ValueError as error:
            messages.error(request, str(error))
        else:
            version.refresh_from_db()
            self.log_change(request, version, version.standing())
            messages.success(request, version.standing())
        return redirect("admin:schedule_version_change", pk)


def _move(version: Version, move: str, day: str) -> None:
    if move == "activate":
        activation.activate(version)
    elif move == "stage":
        activation.stage(version, parse_date(day))
    elif move == "withdraw":
        activation.unstage(version)
