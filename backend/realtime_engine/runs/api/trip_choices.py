"""What a driver's app asks in order to pick a trip."""

import time
from datetime import datetime
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from feed.api_fields import ServiceDateField
from feed.changes.in_force import required_plan
from feed.plan.instance import TripInstance
from feed.timetable.clock import format_date
from realtime_engine.runs.models import Run
from realtime_engine.runs.offers import trips_to_offer


class DayQuery(serializers.Serializer[Any]):
    date = ServiceDateField(required=False, help_text="YYYYMMDD. Today by default.")


class RouteQuery(DayQuery):
    route_id = serializers.CharField()


class TripQuery(RouteQuery):
    shape_id = serializers.CharField(required=False)
    service_id = serializers.CharField(required=False)


class ServiceChoiceSerializer(serializers.Serializer[Any]):
    service_id = serializers.CharField()
    date = serializers.CharField()
    route_ids = serializers.ListField(child=serializers.CharField())


class ShapeChoiceSerializer(serializers.Serializer[Any]):
    shape_id = serializers.CharField()
    direction_id = serializers.IntegerField(allow_null=True)
    trip_headsign = serializers.CharField()
    first_stop = serializers.CharField()
    last_stop = serializers.CharField()


class TripChoiceSerializer(ShapeChoiceSerializer):
    trip_id = serializers.CharField()
    start_date = serializers.CharField()
    start_time = serializers.CharField()
    departs_at = serializers.CharField(help_text="ISO 8601, in the agency's time zone.")
    block_id = serializers.CharField()
    vehicle_id = serializers.CharField(allow_null=True, help_text="The vehicle that has the trip now.")


@extend_schema(parameters=[DayQuery], responses=ServiceChoiceSerializer(many=True))
@api_view(["GET"])
def service_today(request: Request) -> Response:
    """The services that run today, each with its routes."""
    plan = required_plan()
    day = _query(DayQuery, request).get("date") or plan.timetable.date_at(time.time())
    routes: dict[str, set[str]] = {}
    for instance in plan.instances_of_day(day):
        if not instance.cancelled:
            routes.setdefault(instance.trip.service_id, set()).add(instance.trip.route_id)
    services = [{"service_id": name, "date": format_date(day), "route_ids": sorted(routes[name])} for name in routes]
    return Response(services)


@extend_schema(parameters=[RouteQuery], responses=ShapeChoiceSerializer(many=True))
@api_view(["GET"])
def which_shapes(request: Request) -> Response:
    """The variants of a route that run today."""
    query = _query(RouteQuery, request)
    instances = trips_to_offer(required_plan(), query["route_id"], time.time(), query.get("date"))
    variants = {(each.trip.shape_id, each.trip.direction_id): each for each in instances}
    return Response([_variant(instance) for instance in variants.values()])


@extend_schema(parameters=[TripQuery], responses=TripChoiceSerializer(many=True))
@api_view(["GET"])
def find_trips(request: Request) -> Response:
    """Today's trips of a route that are not cancelled, by departure."""
    plan, query = required_plan(), _query(TripQuery, request)
    taken = {run.key: run.vehicle_id for run in Run.objects.open().filter(route_id=query["route_id"])}
    return Response(
        [
            instance.key._asdict()
            | _variant(instance)
            | {"departs_at": datetime.fromtimestamp(instance.departs_at, plan.timetable.zone).isoformat()}
            | {"block_id": instance.trip.block_id, "vehicle_id": taken.get(instance.key)}
            for instance in trips_to_offer(plan, query["route_id"], time.time(), query.get("date"))
            if query.get("shape_id", instance.trip.shape_id) == instance.trip.shape_id
            and query.get("service_id", instance.trip.service_id) == instance.trip.service_id
        ]
    )


def _variant(instance: TripInstance) -> dict[str, object]:
    trip, stops = instance.trip, instance.trip.pattern.stops
    return {
        "shape_id": trip.shape_id,
        "direction_id": trip.direction_id,
        "trip_headsign": trip.headsign,
        "first_stop": stops[0].name,
        "last_stop": stops[-1].name,
    }


def _query(kind: type[DayQuery], request: Request) -> dict[str, Any]:
    form = kind(data=request.query_params)
    form.is_valid(raise_exception=True)
    return dict(form.validated_data)
