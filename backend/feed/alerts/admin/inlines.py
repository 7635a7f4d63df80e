"""The rows under an alert's form: what it is about, when, and its translations."""

from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import ValidationError
from django.db import models
from django.http import HttpRequest
from django.utils import timezone
from django.utils.html import format_html

from feed.agency_time import MomentInput
from feed.alerts import checks
from feed.alerts.admin.picker import Picker
from feed.alerts.models import Alert, Entity, Period, Translation
from feed.schedule import active
from feed.timetable import names
from feed.timetable.clock import format_time, parse_time

TEXT_WIDGETS: dict[Any, Any] = {models.TextField: {"widget": forms.Textarea({"rows": 4, "class": "vLargeTextField"})}}


class Rows(forms.BaseInlineFormSet[Any, Alert, Any]):
    def kept(self) -> list[Any]:
        filled = (form for form in self.forms if form.has_changed() or form.instance.pk)
        return [form.instance for form in filled if form.is_valid() and not form.cleaned_data.get("DELETE")]


class EntityForm(forms.ModelForm[Entity]):
    class Meta:
        widgets = {field: Picker(field) for field in names.FIELDS} | {
            "start_date": forms.DateInput({"type": "date"}, "%Y-%m-%d"),
            "start_time": forms.TextInput({"size": 8, "placeholder": "HH:MM:SS"}),
        }

    def clean_start_time(self) -> str:
        try:
            return format_time(parse_time(text)) if (text := self.cleaned_data["start_time"]) else ""
        except ValueError as error:
            raise ValidationError(f"{error}.") from None

    def clean(self) -> None:
        """Check the row against the schedule, unless it was left alone, so that a new schedule never blocks an edit."""
        super().clean()
        if self.errors or not self.has_changed():
            return
        if (timetable := active.timetable()) is None:
            raise ValidationError("No schedule is active. Import one first.")
        self.instance.lost_digest = ""
        values = {name: self.cleaned_data[name] for name in EntityInline.COLUMNS}
        entity = Entity(**values, route_type=self.instance.route_type)
        if faults := checks.incomplete(entity) or checks.against_schedule(entity, timetable):
            raise ValidationError(faults)


class EntityRows(Rows):
    def clean(self) -> None:
        super().clean()
        if not all(form.is_valid() or form.cleaned_data.get("DELETE") for form in self.forms):
            return
        if not self.kept():
            raise ValidationError("Say what the alert is about: pick a route, a stop, a trip or an agency.")
        closed = _closed_by(self.instance, self.kept())
        if stored := Alert.objects.filter(pk=self.instance.pk).first():
            closed -= _closed_by(stored, stored.entities.all())
        if closed and self.data.get("close_outright") != (names := "; ".join(sorted(closed))):
            raise ValidationError(
                format_html(
                    "With the effect “No service”, trip planners will drop every trip of {0}. To close one stop of a "
                    "route, put the route and the stop in the same row. "
                    '<label class="close-outright"><input type="checkbox" name="close_outright" value="{0}"> '
                    "Yes, close all of {0}</label>",
                    names,
                )
            )


def _closed_by(alert: Alert, entities: Any) -> set[str]:
    closed = checks.closed_outright(alert.effect, entities) if alert.state == Alert.State.PUBLISHED else []
    return {str(entity) or f"route type {entity.route_type}" for entity in closed}


class EntityInline(admin.TabularInline[Entity, Alert]):
    COLUMNS = ("route_id", "direction_id", "stop_id", "trip_id", "start_date", "start_time", "agency_id")

    model, form, formset, fields = Entity, EntityForm, EntityRows, COLUMNS
    verbose_name = "route, stop or trip"
    verbose_name_plural = "What it is about (a route and a stop in one row mean that route at that stop)"

    def get_extra(self, request: HttpRequest, obj: Alert | None = None, **kwargs: Any) -> int:
        return 0 if obj else 1


class PeriodRows(Rows):
    def clean(self) -> None:
        super().clean()
        periods = self.kept()
        if any(not (period.start or period.end) for period in periods):
            raise ValidationError("A period needs a start or an end.")
        ended = periods and all(period.end and period.end <= timezone.now() for period in periods)
        if ended and self.instance.state == Alert.State.PUBLISHED:
            raise ValidationError("Every period has ended, so no rider would see it. Change one, or archive the alert.")


class PeriodInline(admin.TabularInline[Period, Alert]):
    model, formset, extra = Period, PeriodRows, 1
    formfield_overrides = {models.DateTimeField: {"form_class": forms.DateTimeField, "widget": MomentInput}}

    def get_formset(self, request: HttpRequest, obj: Alert | None = None, **kwargs: Any) -> Any:
        zone = timezone.get_current_timezone_name()
        self.verbose_name_plural = f"When, in {zone} time (with no period, until it is archived)"
        return super().get_formset(request, obj, **kwargs)


class TranslationRows(Rows):
    def clean(self) -> None:
        super().clean()
        if fault := checks.language_fault(self.instance.language, [each.language for each in self.kept()]):
            raise ValidationError(fault)


class TranslationInline(admin.StackedInline[Translation, Alert]):
    model, formset, extra = Translation, TranslationRows, 0
    fields = ("language", "header", "description", "url")
    formfield_overrides = TEXT_WIDGETS
