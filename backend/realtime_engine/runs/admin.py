from datetime import UTC, datetime

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from feed.admin_mixins import Uneditable
from feed.permissions import is_dispatcher
from realtime_engine.runs import commands
from realtime_engine.runs.models import Arrival, Run, Transition


class TransitionInline(Uneditable, admin.TabularInline[Transition, Run]):
    model = Transition
    fields = ("timestamp", "event", "from_state", "to_state", "actor", "details")


class ArrivalInline(Uneditable, admin.TabularInline[Arrival, Run]):
    model = Arrival
    ordering = ("stop_sequence",)
    fields = readonly_fields = ("stop_sequence", "stop_id", "due", "arrived", "departed")

    def due(self, arrival: Arrival) -> datetime | None:
        return _moment(arrival.scheduled_arrival)

    def arrived(self, arrival: Arrival) -> datetime | None:
        return _moment(arrival.arrived_at)

    def departed(self, arrival: Arrival) -> datetime | None:
        return _moment(arrival.departed_at)


def _moment(unix_s: float | None) -> datetime | None:
    return None if unix_s is None else datetime.fromtimestamp(unix_s, UTC)


@admin.register(Run)
class RunAdmin(Uneditable, admin.ModelAdmin[Run]):
    list_display = ("id", "vehicle", "route_id", "trip_id", "start_date", "start_time", "state", "origin", "operator")
    list_filter = ("state", "origin")
    list_select_related = ("vehicle", "operator")
    search_fields = ("=vehicle__id", "=trip_id", "=route_id", "=start_date")
    inlines = (TransitionInline, ArrivalInline)
    actions = ("end",)

    def has_dispatch_permission(self, request: HttpRequest) -> bool:
        return is_dispatcher(request.user)

    def has_delete_permission(self, request: HttpRequest, obj: Run | None = None) -> bool:
        return super().has_delete_permission(request, obj) and not (obj and obj.ended_at is None)

    @admin.action(description="End the selected runs", permissions=["dispatch"])
    def end(self, request: HttpRequest, queryset: QuerySet[Run]) -> None:
        run_ids = list(queryset.filter(ended_at=None).values_list("id", flat=True))
        for run_id in run_ids:
            commands.end(run_id, request.user.get_username())
        self.message_user(request, f"Runs ended: {len(run_ids)}.", messages.SUCCESS)
