"""The record of service changes. They are made on the board, and can be undone from here too."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from feed.admin_mixins import ReadOnlyAdmin
from feed.agency_time import AgencyTimeAdminMixin
from feed.changes import commands
from feed.changes.models import STANDING, Cancellation, ShortTurn, StopClosure

RECORD = ("made_by", "made_at", "undone_by", "undone_at", "alert")


class ChangeAdmin(AgencyTimeAdminMixin, ReadOnlyAdmin):
    made_on: str  # the name of the board's page
    list_filter = [("undone_at", admin.EmptyFieldListFilter)]
    list_select_related = ["alert"]
    readonly_fields = RECORD
    actions = ["undo"]

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect(self.made_on)

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm(f"changes.add_{self.opts.model_name}")

    @admin.action(description="Undo the selected changes", permissions=["add"])
    def undo(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        standing = list(queryset.filter(STANDING))
        for change in standing:
            commands.undo(change, request.user.get_username())
        self.message_user(request, f"Changes undone: {len(standing)}.")


@admin.register(Cancellation)
class CancellationAdmin(ChangeAdmin):
    made_on = "board:cancel"
    list_display = ("start_date", "trips", *RECORD)

    def trips(self, cancellation: Cancellation) -> str:
        named = (f"{field.removesuffix('_id')} {gtfs_id}" for field, gtfs_id in cancellation.ids().items() if gtfs_id)
        return f"{next(named, 'everything')} {cancellation.start_time}"


@admin.register(StopClosure)
class StopClosureAdmin(ChangeAdmin):
    made_on = "board:close"
    list_display = ("stop_id", "route_id", "start", "end", *RECORD)


@admin.register(ShortTurn)
class ShortTurnAdmin(ChangeAdmin):
    made_on = "board:trips"
    list_display = ("start_date", "trip_id", "start_time", "stop_id", *RECORD)
