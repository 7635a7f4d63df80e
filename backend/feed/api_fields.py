"""GTFS dates and times in API requests."""

from datetime import date
from typing import Any

from rest_framework import serializers

from feed.agency_time import validate_year
from feed.timetable.clock import format_date, format_time, parse_date, parse_time


class ServiceDateField(serializers.CharField):
    """YYYYMMDD, as a date."""

    def to_internal_value(self, data: Any) -> Any:
        try:
            validate_year(day := parse_date(super().to_internal_value(data)))
        except ValueError as error:
            raise serializers.ValidationError(f"{error}.") from None
        return day

    def to_representation(self, value: date) -> str:  # type: ignore[override]
        return format_date(value)


class ServiceTimeField(serializers.CharField):
    """HH:MM:SS, which may pass 24:00:00."""

    def to_internal_value(self, data: Any) -> str:
        try:
            return format_time(parse_time(super().to_internal_value(data)))
        except ValueError as error:
            raise serializers.ValidationError(f"{error}.") from None


# Apps send what they do not know as null or blank. A docstring here would describe every schema that uses this.
class BlankIsAbsent:
    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict):
            data = {name: value for name, value in data.items() if value not in (None, "")}
        return super().to_internal_value(data)  # type: ignore[misc]
