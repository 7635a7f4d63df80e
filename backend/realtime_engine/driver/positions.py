"""The endpoint that takes the phone's fixes from the driver's page. The login stands in for the vehicle's secret."""

from typing import Any, cast

from django.contrib.auth.models import User
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from realtime_engine.push.admission import admit
from realtime_engine.runs.models import Run
from realtime_engine.sources.reports import DeviceReport

MAX_POSITIONS = 200  # in one request


class PositionsSerializer(serializers.Serializer[Any]):
    vehicle_id = serializers.CharField()
    positions = serializers.ListField(child=serializers.DictField(), max_length=MAX_POSITIONS)


@extend_schema(exclude=True)
@api_view(["POST"])
def take(request: Request) -> Response:
    """Take the fixes if the driver has a run on that vehicle, and reply with the driver's open run, if any."""
    form = PositionsSerializer(data=request.data)
    form.is_valid(raise_exception=True)
    run = Run.objects.open().filter(operator=cast(User, request.user)).first()
    positions, refused = form.validated_data["positions"], []
    if positions and run and run.vehicle_id == form.validated_data["vehicle_id"]:
        refused = [refusal.detail for refusal in admit([DeviceReport(run.vehicle_id, each) for each in positions])]
    return Response({"run_id": run.id if run else None, "state": run.state if run else None, "refused": refused})
