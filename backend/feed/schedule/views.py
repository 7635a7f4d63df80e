"""The paginated API of the active schedule."""

from collections.abc import Sequence
from typing import Any, ClassVar

from django.db.models import QuerySet
from rest_framework import filters, generics, pagination
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from feed.schedule import active, serializers
from feed.schedule.models import Agency, Route, Shape, Stop, StopTime, Trip


class Pages(pagination.PageNumberPagination):
    page_size_query_param = "page_size"
    max_page_size = 1000


class FeaturePages(Pages):
    """Pagination in which each page is a GeoJSON FeatureCollection."""

    page_size = 20
    max_page_size = 100

    def get_paginated_response(self, data: Any) -> Response:
        page = super().get_paginated_response(data).data
        return Response({"type": "FeatureCollection", "features": page.pop("results"), **page})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        properties = super().get_paginated_response_schema(schema)["properties"]
        properties |= {"type": {"type": "string", "enum": ["FeatureCollection"]}, "features": properties.pop("results")}
        return {"type": "object", "required": ["type", "features", "count"], "properties": properties}


class ExactFilter(filters.BaseFilterBackend):
    def filter_queryset(self, request: Request, queryset: QuerySet[Any], view: Any) -> QuerySet[Any]:
        wanted = {column: request.query_params[column] for column in view.exact if column in request.query_params}
        if errors := {column: "Null characters are not allowed." for column in wanted if "\0" in wanted[column]}:
            raise ValidationError(errors)
        return queryset.filter(**wanted)

    def get_schema_operation_parameters(self, view: Any) -> list[Any]:
        return [
            {"name": column, "in": "query", "required": False, "schema": {"type": "string"}} for column in view.exact
        ]


class RowList(generics.ListAPIView[Any]):
    pagination_class = Pages
    filter_backends: Sequence[type[filters.BaseFilterBackend]] = (ExactFilter, filters.SearchFilter)
    exact: ClassVar[tuple[str, ...]]

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return super().filter_queryset(queryset.filter(version=active.version()))


class AgencyList(RowList):
    """The agencies of the active schedule."""

    queryset = Agency.objects.order_by("agency_id", "pk")
    serializer_class = serializers.AgencySerializer
    exact = ("agency_id",)
    search_fields = ("agency_name",)


class RouteList(RowList):
    """The routes of the active schedule."""

    queryset = Route.objects.order_by("route_id", "pk")
    serializer_class = serializers.RouteSerializer
    exact = ("route_id", "agency_id")
    search_fields = ("route_short_name", "route_long_name")


class StopList(RowList):
    """The stops and stations of the active schedule."""

    queryset = Stop.objects.order_by("stop_id", "pk")
    serializer_class = serializers.StopSerializer
    exact = ("stop_id", "stop_code", "parent_station")
    search_fields = ("stop_name", "stop_code")


class TripList(RowList):
    """The trips of the active schedule, tracked or not."""

    queryset = Trip.objects.order_by("trip_id", "pk")
    serializer_class = serializers.TripSerializer
    exact = ("trip_id", "route_id", "service_id", "block_id", "shape_id")
    search_fields = ("trip_headsign", "trip_short_name")


class StopTimeList(RowList):
    """The stop times of the active schedule, by trip and then in order."""

    queryset = StopTime.objects.order_by("trip_id", "stop_sequence", "pk")
    serializer_class = serializers.StopTimeSerializer
    filter_backends = (ExactFilter,)
    exact = ("trip_id", "stop_id")


class ShapeList(RowList):
    """The shapes of the active schedule, as GeoJSON."""

    queryset = Shape.objects.order_by("shape_id", "pk")
    serializer_class = serializers.ShapeSerializer
    pagination_class = FeaturePages
    filter_backends = (ExactFilter,)
    exact = ("shape_id",)
