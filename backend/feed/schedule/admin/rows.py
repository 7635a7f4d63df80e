"""Browse and search a version's rows."""

from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from feed.admin_mixins import ReadOnlyAdmin
from feed.schedule.models import ReportLine, Row, Shape, StopTime, Trip, Version


class VersionFilter(admin.SimpleListFilter):
    """Shows the rows of one version: the active one, unless another is chosen."""

    title = parameter_name = "version"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        versions = sorted(Version.objects.filter(state__in=Version.USABLE), key=lambda each: each.state != "active")
        return [(str(version.pk), f"{version} ({version.state})") for version in versions]

    def has_output(self) -> bool:
        return True  # or, with no version to choose, the rows of an unfinished import would be shown

    def value(self) -> str | None:
        offered = [key for key, _ in self.lookup_choices]
        return super().value() if super().value() in offered else next(iter(offered), None)

    def choices(self, changelist: Any) -> Iterator[Any]:
        _, *versions = super().choices(changelist)
        yield from versions

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(version=self.value())


class RowAdmin(ReadOnlyAdmin):
    list_filter = (VersionFilter,)
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    def trips(self, row: Row) -> str:
        return _link_to(Trip, row)

    def stop_times(self, row: Row) -> str:
        return _link_to(StopTime, row)


def _link_to(model: type[Row], row: Row) -> str:
    """A link to the rows of another table that refer to this one."""
    query = {"version": row.version_id, row.KEY: getattr(row, row.KEY)}
    url = reverse(f"admin:schedule_{model._meta.model_name}_changelist", query=query)
    return format_html('<a href="{}">{}</a>', url, model._meta.verbose_name_plural)


@admin.register(Trip)
class TripAdmin(RowAdmin):
    list_display = ("trip_id", "route_id", "trip_headsign", "service_id", "direction_id", "block_id", "stop_times")
    search_fields = ("trip_id", "trip_headsign", "trip_short_name", "=route_id", "=service_id", "=block_id")
    ordering = ("trip_id", "pk")


@admin.register(StopTime)
class StopTimeAdmin(RowAdmin):
    list_display = ("trip_id", "stop_sequence", "stop_id", "arrival_time", "departure_time")
    search_fields = ("trip_id__exact", "stop_id__exact")
    search_help_text = "A whole trip_id or stop_id."
    ordering = ("trip_id", "stop_sequence", "pk")


@admin.register(Shape)
class ShapeAdmin(RowAdmin):
    list_display = ("shape_id", "points", "trips")
    search_fields = ("shape_id",)
    ordering = ("shape_id", "pk")


@admin.register(ReportLine)
class ReportLineAdmin(RowAdmin):
    list_display = ("file", "line", "cause", "trip_id")
    list_display_links = None
    search_fields = ("file", "cause", "trip_id")
