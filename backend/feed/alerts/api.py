from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import serializers, viewsets
from rest_framework.exceptions import ValidationError
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.response import Response

from feed.agency_time import MOMENT_HELP, AgencyTimeMixin, MomentField, validate_order
from feed.alerts import checks
from feed.alerts.models import (
    MOST_ENTITIES,
    MOST_PERIODS,
    MOST_TRANSLATIONS,
    Alert,
    AlertQuerySet,
    Entity,
    Period,
    Translation,
)
from feed.api_fields import BlankIsAbsent, ServiceDateField, ServiceTimeField
from feed.permissions import IsDispatcher
from feed.plan.errors import RefusedError
from feed.publishing import rebuilds
from feed.schedule import active
from feed.schedule.active import required_timetable

Values = dict[str, Any]


class TranslationSerializer(BlankIsAbsent, serializers.ModelSerializer[Translation]):
    class Meta:
        model = Translation
        fields = ("language", "header", "description", "url")


class PeriodSerializer(BlankIsAbsent, serializers.Serializer[Period]):
    start = MomentField(help_text=MOMENT_HELP)
    end = MomentField(help_text=MOMENT_HELP)

    def validate(self, attrs: Values) -> Values:
        if not attrs:
            raise serializers.ValidationError("A period needs a start or an end.")
        validate_order(attrs.get("start"), attrs.get("end"))
        return attrs


class EntitySerializer(BlankIsAbsent, serializers.ModelSerializer[Entity]):
    """An entity means what matches all of its fields: a route and a stop together are that route at that stop."""

    route_type = serializers.IntegerField(required=False, allow_null=True, min_value=0, max_value=9999)
    direction_id = serializers.IntegerField(required=False, allow_null=True, min_value=0, max_value=1)
    start_date = ServiceDateField(required=False, allow_null=True, help_text="YYYYMMDD. One service day of the trip.")
    start_time = ServiceTimeField(required=False, allow_blank=True, help_text="HH:MM:SS. One start of a headway.")

    class Meta:
        model = Entity
        exclude = ("id", "alert", "lost_digest")

    def validate(self, attrs: Values) -> Values:
        if faults := checks.incomplete(Entity(**attrs)):
            raise serializers.ValidationError(faults)
        return attrs


def _list_of(child: type[serializers.Serializer[Any]], most: int, **options: Any) -> serializers.ListSerializer[Any]:
    return serializers.ListSerializer(child=child(), max_length=most, **options)


class AlertSerializer(BlankIsAbsent, serializers.ModelSerializer[Alert]):
    translations = _list_of(TranslationSerializer, MOST_TRANSLATIONS, required=False)
    periods = _list_of(PeriodSerializer, MOST_PERIODS, required=False, help_text="With none, it is always in force.")
    entities = _list_of(EntitySerializer, MOST_ENTITIES, allow_empty=False, help_text="What it is about.")
    problems = serializers.SerializerMethodField(help_text="Why entities are left out of the feed, if any are.")

    class Meta:
        model = Alert
        fields = (
            *("id", "state", "header", "description", "url", "language", "translations"),
            *("cause", "effect", "severity", "periods", "entities", "problems"),
            *("made_by", "made_at", "edited_by", "edited_at"),
        )

    def get_problems(self, alert: Alert) -> list[str]:
        timetable = self.context["timetable"]
        return checks.problems(alert, timetable) if timetable else []

    def validate(self, attrs: Values) -> Values:
        languages = [each["language"] for each in attrs.get("translations", [])]
        if fault := checks.language_fault(attrs.get("language", ""), languages):
            raise serializers.ValidationError({"language": fault})
        if "entities" in self.context["request"].data:  # stored ones that a new schedule lacks must not block a PATCH
            timetable = required_timetable()
            for entity in attrs["entities"]:
                if faults := checks.against_schedule(Entity(**entity), timetable):
                    raise RefusedError({"entities": "%(faults)s"}, faults=" ".join(map(": ".join, faults.items())))
        return attrs

    def create(self, validated_data: Values) -> Alert:
        return self.update(Alert(), validated_data)

    def update(self, instance: Alert, validated_data: Values) -> Alert:
        """Replace the alert. A field that is not given returns to its default, apart from the state."""
        translations = [Translation(**each) for each in validated_data.pop("translations", [])]
        periods = [Period(**each) for each in validated_data.pop("periods", [])]
        entities = [Entity(**each) for each in validated_data.pop("entities")]
        if "entities" not in self.context["request"].data:
            entities = list(instance.entities.all())
        kept = {name: getattr(instance, name) for name in ("id", "state", "withheld", "made_by", "made_at")}
        alert, by = Alert(**kept | validated_data), self.context["request"].user.get_username()
        alert.store(by, translations=translations, periods=periods, entities=entities)
        return alert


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
        """Merge the fields given with those stored, and check the result as a whole."""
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
