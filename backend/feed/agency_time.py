"""Dispatchers write and read times in the agency's zone, whatever the server's."""

from datetime import date, datetime, tzinfo
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _
from rest_framework import serializers

from feed.schedule import active
from feed.timetable.clock import YEARS

MOMENT_HELP = "ISO 8601. With no offset, it is in the agency's time zone."


def agency_zone() -> tzinfo:
    timetable = active.timetable()
    return timetable.zone if timetable else timezone.get_default_timezone()


def validate_year(moment: date) -> None:
    if moment.year not in YEARS:
        raise ValidationError(
            _("The year must be from %(first)s to %(last)s.") % {"first": YEARS[0], "last": YEARS[-1]}
        )


def validate_order(start: datetime | None, end: datetime | None) -> None:
    """Refuse a period that is empty in whole seconds, which are all that the feeds carry."""
    if start and end and int(end.timestamp()) <= int(start.timestamp()):
        raise ValidationError({"end": _("The end must come after the start.")})


class MomentInput(forms.DateTimeInput):
    input_type = "datetime-local"

    def __init__(self) -> None:
        super().__init__(format="%Y-%m-%dT%H:%M")


class MomentField(serializers.DateTimeField):
    """An optional moment, read and written in the zone that `AgencyTimeMixin` sets."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, allow_null=True, **options)

    def enforce_timezone(self, value: datetime) -> datetime:
        validate_year(value)  # before a change of zone can overflow
        return super().enforce_timezone(value)

    def to_representation(self, value: datetime) -> str:
        """Write it with no check of the year, which may be another in this zone than it was when checked."""
        return serializers.DateTimeField().to_representation(value)


class AgencyTimeMixin:
    """Runs an API view in the agency's time zone."""

    def dispatch(self, *args: Any, **kwargs: Any) -> Any:
        with timezone.override(agency_zone()):
            return super().dispatch(*args, **kwargs)  # type: ignore[misc]


class AgencyTimeAdminMixin:
    def changelist_view(self, *args: Any, **kwargs: Any) -> Any:
        with timezone.override(agency_zone()):
            return _rendered(super().changelist_view(*args, **kwargs))  # type: ignore[misc]

    def changeform_view(self, *args: Any, **kwargs: Any) -> Any:
        with timezone.override(agency_zone()):
            return _rendered(super().changeform_view(*args, **kwargs))  # type: ignore[misc]


def _rendered(response: Any) -> Any:
    return response.render() if hasattr(response, "render") else response
