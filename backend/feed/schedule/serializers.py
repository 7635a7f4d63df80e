"""The schedule's rows as JSON. Keys are GTFS's column names."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from feed.schedule.models import Agency, CorrectableRow, Route, Shape, Stop, StopTime, Trip


class _CorrectableSerializer(serializers.ModelSerializer[Any]):
    extra = serializers.SerializerMethodField(help_text="The row's other columns, as text.")

    class Meta:
        exclude = ("id", "version", "imported")

    def get_extra(self, row: CorrectableRow) -> dict[str, str]:
        return {column: value for column, value in row.imported.items() if value and column not in self.fields}


class AgencySerializer(_CorrectableSerializer):
    class Meta(_CorrectableSerializer.Meta):
        model = Agency


class RouteSerializer(_CorrectableSerializer):
    class Meta(_CorrectableSerializer.Meta):
        model = Route


class StopSerializer(_CorrectableSerializer):
    class Meta(_CorrectableSerializer.Meta):
        model = Stop


class TripSerializer(serializers.ModelSerializer[Trip]):
    class Meta:
        model = Trip
        exclude = ("id", "version")


class StopTimeSerializer(serializers.ModelSerializer[StopTime]):
    class Meta:
        model = StopTime
        exclude = ("id", "version")


class ShapeSerializer(serializers.Serializer[Shape]):
    """A GeoJSON Feature."""

    type = serializers.CharField(default="Feature")
    id = serializers.CharField(source="shape_id")
    properties = serializers.SerializerMethodField()
    geometry = serializers.SerializerMethodField()

    def get_properties(self, shape: Shape) -> dict[str, str]:
        return {"shape_id": shape.shape_id}

    @extend_schema_field({"type": "object", "description": "A LineString."})
    def get_geometry(self, shape: Shape) -> dict[str, Any]:
        return {"type": "LineString", "coordinates": shape.coordinates}
