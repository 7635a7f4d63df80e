"""Correct the names, colours and URLs of agencies, routes and stops."""

from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.core.validators import RegexValidator, URLValidator
from django.db.models import Field, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from feed.admin_mixins import Uneditable
from feed.schedule import corrections, exporter
from feed.schedule.admin.rows import RowAdmin
from feed.schedule.models import Agency, CorrectableRow, Correction, Route, Stop

LONGEST_VALUE = 2000
NAMES = ("agency_name", "route_short_name", "route_long_name", "stop_name")

_CHECKS = {
    "url": URLValidator(["http", "https"], message="Give a whole URL, such as https://example.org/."),
    "color": RegexValidator(r"\A[0-9A-Fa-f]{6}\Z", "Give six hexadecimal digits, such as 0055A4."),
    "name": RegexValidator(r"[\r\n\t]", "A name is one line of text.", inverse_match=True),
}


class CorrectionForm(forms.ModelForm[Any]):
    """Checks only what was changed, so that a fault of the imported row does not block another correction."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for column, field in self.fields.items():
            field.required = False
            if (imported := self.instance.imported.get(column, "")) != getattr(self.instance, column):
                field.help_text = format_html("Imported as: {}", imported or "(blank)")

    def clean(self) -> None:
        values = self.cleaned_data
        for column in [column for column in self.changed_data if column in values]:
            if column.endswith("color"):
                values[column] = values[column].removeprefix("#")
            try:
                if values[column]:
                    _CHECKS[column.rpartition("_")[2]](values[column])
                elif column == "agency_url" or (column in NAMES and not any(map(values.get, NAMES))):
                    raise forms.ValidationError("GTFS needs a value here.")
            except forms.ValidationError as error:
                self.add_error(column, error)


class CorrectableAdmin(RowAdmin):
    form = CorrectionForm

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm(f"schedule.change_{self.opts.model_name}")

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [each.name for each in self.opts.fields if each.name not in ("id", "imported", *self.model.CORRECTABLE)]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return [*self.model.CORRECTABLE, *self.get_readonly_fields(request)]

    def formfield_for_dbfield(self, db_field: "Field[Any, Any]", request: HttpRequest, **kwargs: Any) -> Any:
        return db_field.formfield(widget=forms.TextInput({"size": 70}), max_length=LONGEST_VALUE)

    def save_model(self, request: HttpRequest, obj: CorrectableRow, form: Any, change: bool) -> None:
        for column in form.changed_data:
            corrections.correct(obj, column, form.cleaned_data[column])
        if form.changed_data:
            notice = 'It goes out in the zip within a day, or when you <a href="{}">publish the corrections</a>.'
            self.message_user(request, format_html(notice, reverse("admin:schedule_correction_changelist")))


@admin.register(Agency)
class AgencyAdmin(CorrectableAdmin):
    list_display = ("agency_name", "agency_id", "agency_url", "agency_timezone")
    search_fields = ("agency_id", "agency_name")
    ordering = ("agency_name", "pk")


@admin.register(Route)
class RouteAdmin(CorrectableAdmin):
    list_display = ("route_id", "route_short_name", "route_long_name", "route_color", "agency_id", "trips")
    search_fields = ("route_id", "route_short_name", "route_long_name")
    ordering = ("route_id", "pk")


@admin.register(Stop)
class StopAdmin(CorrectableAdmin):
    list_display = ("stop_id", "stop_code", "stop_name", "stop_lat", "stop_lon", "stop_times")
    search_fields = ("stop_id", "stop_code", "stop_name")
    ordering = ("stop_id", "pk")


@admin.register(Correction)
class CorrectionAdmin(Uneditable, admin.ModelAdmin[Correction]):
    """Lists corrections and publishes them. Deleting one brings back the imported value."""

    list_display = ("row_id", "file", "column", "value", "made_at")
    search_fields = ("row_id", "value")

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(self.publish_view))
        return [path("publish/", view, name="schedule_correction_publish"), *super().get_urls()]

    def publish_view(self, request: HttpRequest) -> HttpResponse:
        if not request.user.has_perm("schedule.change_version"):
            raise PermissionDenied
        exporter.publish_gtfs_zip()
        self.message_user(request, "The published zips are up to date.")
        return redirect("admin:schedule_correction_changelist")

    def delete_model(self, request: HttpRequest, obj: Correction) -> None:
        corrections.withdraw(obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Correction]) -> None:
        for correction in queryset:
            corrections.withdraw(correction)
