import time
from datetime import UTC, datetime
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.widgets import RelatedFieldWidgetWrapper
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.timesince import timesince

from feed.admin_mixins import ListedFiltersAdmin
from realtime_engine.sources import devices
from realtime_engine.sources.answers import Answer, ParsedReport, ask
from realtime_engine.sources.client import SourceError
from realtime_engine.sources.forms import SourceForm
from realtime_engine.sources.models import ROUND_S, Device, Source

PROBLEMS_SHOWN = 10
ROWS_SHOWN = 200

STATUS = ("health", "device_list", "last_success_at", "last_failure", "counts")
MAPPING = (
    "list_path",
    "id_path",
    "latitude_path",
    "longitude_path",
    "timestamp_path",
    "timestamp_format",
    "timezone",
    ("speed_path", "speed_unit"),
    "bearing_path",
    ("odometer_path", "odometer_unit"),
    "riders_path",
    "trip_path",
)
MAPPING_HELP = "A path is the names that lead to a value, joined by dots. Only latitude and longitude are required."


def _adopt(request: HttpRequest, chosen: QuerySet[Device]) -> None:
    adopted, problems = devices.adopt(chosen.filter(vehicle=None).select_related("source"))
    if adopted:
        messages.success(
            request, f"Devices adopted: {adopted}. Databús finds the trips of those that are new vehicles."
        )
    elif not problems:
        messages.info(request, "There is no unknown device to adopt.")
    for problem in problems[:PROBLEMS_SHOWN]:
        messages.warning(request, problem)


def _tested(source: Source, answer: Answer | SourceError) -> dict[str, Any]:
    """Describe what was understood of an answer, for the Test page. Nothing is published."""
    if isinstance(answer, SourceError):
        return {"source": source, "error": str(answer)}
    devices.note(source, answer)
    vehicles = devices.vehicles_of(source)
    rows = [_row(answer[device_id], vehicles.get(device_id)) for device_id in sorted(answer)[:ROWS_SHOWN]]
    unknown = source.devices.filter(vehicle=None).count()
    return {"source": source, "rows": rows, "count": len(answer), "unknown": unknown}


def _row(parsed: ParsedReport, vehicle_id: str | None) -> dict[str, Any]:
    row: dict[str, Any] = {"report": parsed.report, "vehicle_id": vehicle_id}
    if parsed.flaw:
        return row | {"flaw": parsed.flaw[1]}
    age_s = max(round(time.time() - parsed.timestamp), 0)
    return row | {"fix": parsed.readings[0], "at": datetime.fromtimestamp(parsed.timestamp, UTC), "age_s": age_s}


@admin.register(Source)
class SourceAdmin(ListedFiltersAdmin[Source]):
    form = SourceForm
    change_form_template = "sources/change_form.html"
    list_display = ("name", "kind", *STATUS)
    readonly_fields = STATUS
    actions = ("test", "adopt")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Source]:
        unknown = Count("devices", filter=Q(devices__vehicle=None))
        return super().get_queryset(request).annotate(known=Count("devices__vehicle"), unknown=unknown)

    def get_fieldsets(self, request: HttpRequest, obj: Source | None = None) -> Any:
        status = [("Status", {"fields": STATUS})] if obj else []
        if obj and not self.has_change_permission(request, obj):
            return status  # a read-only form would print the address and the secret
        return [
            *status,
            (None, {"fields": ("name", "kind", "url", "interval_s", "active")}),
            ("Login", {"fields": ("login", "login_name", "secret")}),
            ("Where things are in the JSON", {"fields": MAPPING, "description": MAPPING_HELP, "classes": ["mapping"]}),
        ]

    def save_model(self, request: HttpRequest, obj: Source, form: Any, change: bool) -> None:
        obj.next_poll_at = time.time()
        super().save_model(request, obj, form, change)

    def response_add(self, request: HttpRequest, obj: Source, post_url_continue: str | None = None) -> HttpResponse:
        return self._then_test(request, obj) or super().response_add(request, obj, post_url_continue)

    def response_change(self, request: HttpRequest, obj: Source) -> HttpResponse:
        return self._then_test(request, obj) or super().response_change(request, obj)

    def _then_test(self, request: HttpRequest, source: Source) -> HttpResponse | None:
        return self.test(request, Source.objects.filter(id=source.id)) if "_test" in request.POST else None

    @admin.action(description="Test: show what the selected sources report now", permissions=["change"])
    def test(self, request: HttpRequest, queryset: QuerySet[Source]) -> HttpResponse:
        # The template calls `results`, by when the save has committed: a slow source must not hold the database.
        context = {"title": "Test", "opts": self.opts, "results": lambda: [_tested(*each) for each in ask([*queryset])]}
        return TemplateResponse(request, "sources/test.html", self.admin_site.each_context(request) | context)

    @admin.action(description="Adopt their unknown devices as vehicles", permissions=["change"])
    def adopt(self, request: HttpRequest, queryset: QuerySet[Source]) -> None:
        _adopt(request, Device.objects.filter(source__in=list(queryset)))

    @admin.display(description="status")
    def health(self, source: Source) -> str:
        if not source.active:
            return "Switched off"
        if source.failures_in_a_row:
            return f"Failing. Next try in {max(source.next_poll_at - time.time(), ROUND_S):.0f} s"
        if source.next_poll_at < time.time() - 3 * ROUND_S:
            return "Idle: none of its vehicles is in service, or the workers are down"
        return "Working" if source.last_success_at else "Waiting for its first poll"

    @admin.display(description="last error")
    def last_failure(self, source: Source) -> str:
        return f"{source.last_error} ({timesince(source.last_error_at)} ago)" if source.last_error_at else "None"

    def counts(self, source: Source) -> str:
        polls = f"Polls: {source.polls:,}, of which {source.failures:,} failed."
        return f"{polls} Readings: {source.published:,} published, {source.refused:,} refused."

    @admin.display(description="devices")
    def device_list(self, source: Any) -> str:
        url = reverse("admin:sources_device_changelist", query={"source__id__exact": source.id})
        return format_html('<a href="{}">{} with a vehicle, {} unknown</a>', url, source.known, source.unknown)


@admin.register(Device)
class DeviceAdmin(admin.ModelAdmin[Device]):
    list_display = ("device_id", "vehicle", "name", "source")
    list_editable = ("vehicle",)
    list_filter = ("source", ("vehicle", admin.EmptyFieldListFilter))
    list_select_related = ("source", "vehicle")
    autocomplete_fields = ("vehicle",)
    search_fields = ("device_id", "name", "vehicle__id")
    actions = ("adopt",)

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        field = super().formfield_for_dbfield(db_field, request, **kwargs)
        if field and isinstance(field.widget, RelatedFieldWidgetWrapper):
            field.widget = field.widget.widget  # its cross looks as if it unlinked the vehicle, and deletes it
        return field

    @admin.action(description="Adopt as vehicles", permissions=["change"])
    def adopt(self, request: HttpRequest, queryset: QuerySet[Device]) -> None:
        _adopt(request, queryset)
