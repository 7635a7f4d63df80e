import time
from typing import Any, cast

from django.contrib.auth.models import User
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from feed.api_errors import in_a_sentence
from feed.api_fields import BlankIsAbsent, ServiceDateField, ServiceTimeField
from feed.changes.in_force import required_plan
from feed.permissions import is_dispatcher
from feed.plan.errors import RefusedError
from feed.plan.instance import TripInstance
from realtime_engine.fleet.models import Vehicle
from realtime_engine.runs import transitions
from realtime_engine.runs.api.events import RunStateSerializer, state_response
from realtime_engine.runs.commands import sign_on
from realtime_engine.tracking.lifecycle import Origin


class CreateRunSerializer(BlankIsAbsent, serializers.Serializer[Any]):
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
    vehicle_id, plan = asked["vehicle_id"], required_plan()
    options = {name: asked[name] for name in ("reassign", "whole_block")}
    if not Vehicle.objects.filter(id=vehicle_id).exists():
        raise RefusedError({"vehicle_id": "There is no vehicle %(vehicle_id)s."}, vehicle_id=vehicle_id)
    instance = plan.resolve(asked["trip_id"], asked.get("start_date"), asked.get("start_time", ""), now)
    try:
        _check_against(instance, asked)
        run = sign_on(plan, vehicle_id, instance, now, by=user, operator=operator, **options)
    except RefusedError as refusal:
        details: dict[str, Any] = {"reason": f"Rejected. {in_a_sentence(refusal)}", "operator": operator}
        transitions.create(vehicle_id, instance, Origin.PERSON, transitions.REJECT, now, actor=user.username, **details)
        raise
    return state_response(run.id)


def _operator(user: User, name: str | None) -> User | None:
    if not is_dispatcher(user):
        if name not in (None, user.username):
            raise PermissionDenied({"operator_id": "An operator may only open their own runs."})
        return user
    if name and not (operator := User.objects.filter(username=name, is_active=True).first()):
        raise RefusedError({"operator_id": "There is no operator %(name)s."}, name=name)
    return operator if name else None


def _check_against(instance: TripInstance, asked: dict[str, Any]) -> None:
    trip = instance.trip
    facts = {
        "route_id": trip.route_id,
        "shape_id": trip.shape_id or None,
        "direction_id": trip.direction_id,
        "schedule_relationship": None if instance.cancelled else instance.relationship,
    }
    if wrong := [name for name, fact in facts.items() if fact is not None and asked.get(name, fact) != fact]:
        raise RefusedError(
            {name: f"The {name} of trip %(trip)s is %({name})s." for name in wrong}, trip=trip.id, **facts
        )
