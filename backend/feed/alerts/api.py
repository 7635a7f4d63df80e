from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import viewsets
from rest_framework.exceptions import ValidationError
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.response import Response

from feed.agency_time import AgencyTimeMixin
from feed.alerts.models import Alert, AlertQuerySet
from feed.alerts.serializers import AlertSerializer
from feed.permissions import IsDispatcher
from feed.publishing import rebuilds
from feed.schedule import active


@extend_schema_view(
    list=extend_schema(
        description="The alerts, newest first.",
        parameters=[OpenApiParameter("state", enum=Alert.State.values, description="Only those in this state.")],
    ),
    create=extend_schema(description="Write an alert. Unless its `state` is `draft`, riders see it within seconds."),
    retrieve=extend_schema(description="One alert."),
    update=extend_schema(description="Replace an alert. It keeps its `state` unless one is given."),
    partial_update=extend_schema(description="Change some fields of an alert. A list that is given is replaced whole."),
    destroy=extend_schema(description="Delete an alert. To keep a record, set its `state` to `archived` instead."),
)
class Alerts(AgencyTimeMixin, viewsets.ModelViewSet[Alert]):
    queryset = Alert.objects.none()
    serializer_class = AlertSerializer
    permission_classes = [IsDispatcher]
    parser_classes = [JSONParser]
    lookup_value_converter = "int"

    def get_queryset(self) -> AlertQuerySet:
        state = self.request.query_params.get("state")
        if state is None:
            return Alert.objects.whole()
        if state not in Alert.State.values:
            raise ValidationError({"state": f"Use one of {', '.join(Alert.State.values)}."})
        return Alert.objects.whole().filter(state=state)

    def get_serializer_context(self) -> dict[str, Any]:
        return {**super().get_serializer_context(), "timetable": active.timetable()}

    def partial_update(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """The result is checked as a whole, so that the parts given are complete and agree with those kept."""
        alert, given = self.get_object(), request.data
        form = self.get_serializer(
            alert, {**self.get_serializer(alert).data, **given} if isinstance(given, dict) else []
        )
        form.is_valid(raise_exception=True)
        form.save()
        return Response(form.data)

    def perform_destroy(self, instance: Alert) -> None:
        instance.delete()
        rebuilds.on_commit("alerts")
