import time
from typing import Any, cast

from django.contrib.auth.models import User
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from feed.api_errors import Unprocessable
from feed.api_fields import ServiceDateField, ServiceTimeField, required_timetable
from feed.permissions import is_dispatcher
from feed.timetable.trips import Trip
from realtime_engine.fleet.models import Vehicle
from realtime_engine.runs import transitions
from realtime_engine.runs.api.events import RunStateSerializer, state_response
from realtime_engine.runs.sign_on import find_instance, sign_on
from realtime_engine.tracking.lifecycle import Origin


class CreateRunSerializer(serializers.Serializer[Any]):
    vehicle_id = serializers.CharField()
    trip_id = serializers.CharField()
    operator_id = serializers.CharField(required=False, help_text="A user name. An operator's own, by default.")
    route_id = serializers.CharField(required=False)
    shape_id = serializers.CharField(required=False)
    direction_id = serializers.IntegerField(required=False, min_value=0, max_value=1)
    schedule_relationship = serializers.CharField(required=False, help_text="SCHEDULED or UNSCHEDULED.")
    start_date = ServiceDateField(required=False, help_text="YYYYMMDD. By default, the service day nearest to now.")
    start_time = ServiceTimeField(required=False, help_text="HH:MM:SS. It picks one start of a headway-based trip.")
    reassign = serializers.BooleanField(default=False, help_text="End any run in the way. For dispatchers.")
    whole_block = serializers.BooleanField(
        default=False, help_text="Move the vehicle on to each later trip of the block. For dispatchers."
    )

    def to_internal_value(self, data: Any) -> Any:
        """Apps send what they do not know as null or blank."""
        if isinstance(data, dict):
            data = {name: value for name, value in data.items() if value not in (None, "")}
        return super().to_internal_value(data)


@extend_schema(request=CreateRunSerializer, responses=RunStateSerializer)
@api_view(["POST"])
def create_run(request: Request) -> Response:
    """Put a vehicle on a trip. The run then waits for `run_confirmed_by_operator`."""
    form = CreateRunSerializer(data=request.data)
    form.is_valid(raise_exception=True)
    asked, user, now = form.validated_data, cast(User, request.user), time.time()
    if asked["reassign"] and not is_dispatcher(user):
        raise PermissionDenied({"reassign": "Only a dispatcher may end another run."})
    if asked["whole_block"] and not is_dispatcher(user):
        raise PermissionDenied({"whole_block": "Only a dispatcher may assign a whole block."})
    operator = _operator(user, asked.get("operator_id"))
    vehicle_id, timetable = asked["vehicle_id"], required_timetable()
    options = {name: asked[name] for name in ("reassign", "whole_block")}
    if not Vehicle.objects.filter(id=vehicle_id).exists():
        raise Unprocessable({"vehicle_id": f"There is no vehicle {vehicle_id}."})
    instance = find_instance(timetable, asked["trip_id"], asked.get("start_date"), asked.get("start_time"), now)
    try:
        _check_against(instance.trip, asked)
        run = sign_on(timetable, vehicle_id, instance, now, by=user, operator=operator, **options)
    except Unprocessable as refusal:
        reason = " ".join(["Rejected.", *cast(dict[str, str], refusal.detail).values()])
        transitions.create(
            vehicle_id,
            instance,
            Origin.PERSON,
            transitions.REJECT,
            now,
            reason=reason,
            operator=operator,
            actor=user.username,
        )
        raise
    return state_response(run.id)


def _operator(user: User, name: str | None) -> User | None:
    if not is_dispatcher(user):
        if name not in (None, user.username):
            raise PermissionDenied({"operator_id": "An operator may only open their own runs."})
        return user
    if name and not (operator := User.objects.filter(username=name, is_active=True).first()):
        raise Unprocessable({"operator_id": f"There is no operator {name}."})
    return operator if name else None


def _check_against(trip: Trip, asked: dict[str, Any]) -> None:
    facts = {
        "route_id": trip.route_id,
        "shape_id": trip.shape_id or None,
        "direction_id": trip.direction_id,
        "schedule_relationship": "UNSCHEDULED" if trip.unscheduled else "SCHEDULED",
    }
    if wrong := [name for name, fact in facts.items() if fact is not None and asked.get(name, fact) != fact]:
        raise Unprocessable({name: f"The {name} of trip {trip.id} is {facts[name]}." for name in wrong})
