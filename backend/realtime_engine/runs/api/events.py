import json
from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import generics, serializers
from rest_framework.decorators import api_view
from rest_framework.exceptions import NotFound, PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from feed.changes.alert_text import Author
from feed.changes.in_force import current_plan
from feed.permissions import is_dispatcher
from feed.plan.errors import RefusedError
from feed.plan.instance import TripInstance
from feed.plan.plan import Plan
from realtime_engine.runs import commands
from realtime_engine.runs.models import Run, Transition
from realtime_engine.tracking.lifecycle import Event

MAX_DETAILS_LENGTH = 4096
BY_PEOPLE = {Event.CONFIRMED, Event.REJECTED, Event.CANCEL, Event.COMPLETED, Event.INTERRUPTED, Event.SHORT_TURNED}


class NextTripSerializer(serializers.Serializer[TripInstance]):
    """Its `trip_id`, `start_date` and `start_time` are what create-run takes."""

    trip_id = serializers.CharField(source="key.trip_id")
    start_date = serializers.CharField(source="key.start_date")
    start_time = serializers.CharField(source="key.start_time")
    route_id = serializers.CharField(source="trip.route_id")
    headsign = serializers.CharField(source="trip.headsign")


class RunStateSerializer(serializers.ModelSerializer[Run]):
    status = serializers.CharField(default="success")
    run_id = serializers.IntegerField(source="id")
    run_lifecycle_state = serializers.CharField(source="state")
    vehicle_id = serializers.CharField()
    next_trip = serializers.SerializerMethodField(
        help_text="The block's next trip that is not cancelled, if there is one."
    )

    class Meta:
        model = Run
        fields = (
            "status",
            "run_id",
            "run_lifecycle_state",
            "vehicle_id",
            "trip_id",
            "start_date",
            "start_time",
            "whole_block",
            "next_trip",
        )

    @extend_schema_field(NextTripSerializer(allow_null=True))
    def get_next_trip(self, run: Run) -> dict[str, Any] | None:
        instance = self._plan.instance(run.key) if self._plan else None
        following = self._plan.following(instance) if self._plan and instance else None
        return NextTripSerializer(following).data if following else None

    @cached_property
    def _plan(self) -> Plan | None:
        return current_plan()


class TransitionSerializer(serializers.ModelSerializer[Transition]):
    class Meta:
        model = Transition
        fields = ("event", "from_state", "to_state", "timestamp", "details")


class RunHistorySerializer(RunStateSerializer):
    transitions = TransitionSerializer(many=True)

    class Meta(RunStateSerializer.Meta):
        fields: Any = (*RunStateSerializer.Meta.fields, "transitions")


class RunEventSerializer(serializers.Serializer[Any]):
    event = serializers.ChoiceField([event.value for event in Event])
    details = serializers.JSONField(required=False, allow_null=True, help_text="Kept in the run's history.")

    def validate_details(self, details: object) -> object:
        text = json.dumps(details, ensure_ascii=False)
        if len(text) > MAX_DETAILS_LENGTH:
            raise serializers.ValidationError(f"The limit is {MAX_DETAILS_LENGTH} characters of JSON.")
        serializers.CharField().run_validation(text.replace("\\u0000", "\0"))  # refuses what a database cannot store
        return details


def state_response(run_id: int) -> Response:
    return Response(RunStateSerializer(Run.objects.get(id=run_id)).data)


def own_run(request: Request, run_id: int) -> Run:
    if (run := Run.objects.filter(id=run_id).first()) is None:
        raise NotFound({"run_id": f"There is no run {run_id}."})
    if run.operator_id != request.user.pk and not is_dispatcher(request.user):
        raise PermissionDenied({"run_id": "An operator may only act on their own runs."})
    return run


@extend_schema(request=RunEventSerializer, responses=RunStateSerializer)
@api_view(["POST"])
def update_run(request: Request, run_id: int) -> Response:
    """Send a run an event. Sending it again changes nothing."""
    run, form = own_run(request, run_id), RunEventSerializer(data=request.data)
    form.is_valid(raise_exception=True)
    event, details = Event(form.validated_data["event"]), form.validated_data.get("details")
    if event not in BY_PEOPLE:
        raise RefusedError({"event": f"{event} comes from Databús itself. Send one of {', '.join(sorted(BY_PEOPLE))}."})
    if event is Event.SHORT_TURNED and not is_dispatcher(request.user):
        raise PermissionDenied({"event": "A short turn needs a dispatcher."})
    if not commands.apply(run.id, event, Author(request.user.get_username(), publish_alert=False), details=details):
        run.refresh_from_db()
        raise RefusedError({"event": f"A run that is {run.state} cannot take {event}."})
    return state_response(run.id)


@extend_schema(responses=RunStateSerializer)
@api_view(["GET"])
def run_state(request: Request, run_id: int) -> Response:
    """A run's present state."""
    return Response(RunStateSerializer(own_run(request, run_id)).data)


@extend_schema(responses=RunHistorySerializer)
@api_view(["GET"])
def run_history(request: Request, run_id: int) -> Response:
    """A run's transitions, oldest first."""
    return Response(RunHistorySerializer(own_run(request, run_id)).data)


class OpenRunsQuery(serializers.Serializer[Any]):
    vehicle_id = serializers.CharField(required=False)


@extend_schema(parameters=[OpenRunsQuery])
class OpenRuns(generics.ListAPIView[Run]):
    """The open runs: an operator's own, or all of them for a dispatcher."""

    serializer_class = RunStateSerializer

    def get_queryset(self) -> QuerySet[Run]:
        query = OpenRunsQuery(data=self.request.query_params)
        query.is_valid(raise_exception=True)
        runs = Run.objects.open().filter(**query.validated_data)
        return runs if is_dispatcher(self.request.user) else runs.filter(operator=self.request.user.pk)
