from collections.abc import Callable
from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers, viewsets

from feed.agency_time import MOMENT_HELP, AgencyTimeMixin, MomentField, validate_order
from feed.alerts.api import Values
from feed.alerts.models import CAUSES, LONGEST_DESCRIPTION, LONGEST_ID
from feed.api_fields import BlankIsAbsent, ServiceDateField, ServiceTimeField
from feed.changes import commands
from feed.changes.alert_text import Author
from feed.changes.models import STANDING, Cancellation, StopClosure
from feed.permissions import IsDispatcher

DATE_HELP = "YYYYMMDD: the service day, which for a trip after midnight may be the day before."
TIME_HELP = "HH:MM:SS. Needed for a trip on a headway, to pick one start."


def id_field(help_text: str, *, required: bool = False) -> serializers.CharField:
    return serializers.CharField(
        required=required, allow_blank=not required, max_length=LONGEST_ID, help_text=help_text
    )


class ChangeSerializer(BlankIsAbsent, serializers.Serializer[Any]):
    id = serializers.IntegerField(read_only=True)
    publish_alert = serializers.BooleanField(
        default=True,
        write_only=True,
        help_text="Publish a matching alert too. A change to a trip with `exact_times=0` always gets one.",
    )
    cause = serializers.ChoiceField(CAUSES, required=False, write_only=True, help_text="For that alert.")
    description = serializers.CharField(
        required=False, write_only=True, max_length=LONGEST_DESCRIPTION, help_text="For that alert."
    )
    alert_id = serializers.IntegerField(read_only=True, allow_null=True)
    made_by = serializers.CharField(read_only=True)
    made_at = serializers.DateTimeField(read_only=True)

    def take_author(self, values: Values) -> Author:
        told = {name: values.pop(name) for name in Author._fields if name in values}
        return Author(self.context["request"].user.get_username(), **told)


class CancellationSerializer(ChangeSerializer):
    """Give exactly one of `trip_id`, `block_id`, `route_id` and `everything`."""

    start_date = ServiceDateField(help_text=DATE_HELP)
    trip_id = id_field("One trip.")
    start_time = ServiceTimeField(required=False, allow_blank=True, help_text=TIME_HELP)
    block_id = id_field("The trips of a block that are not yet over.")
    route_id = id_field("The trips of a route that are not yet over.")
    everything = serializers.BooleanField(required=False, help_text="Every trip that is not yet over.")

    def validate(self, attrs: Values) -> Values:
        if sum(bool(attrs.get(name)) for name in ("trip_id", "block_id", "route_id", "everything")) != 1:
            raise serializers.ValidationError({"trip_id": "Give one of trip_id, block_id, route_id and everything."})
        if "start_time" in attrs and "trip_id" not in attrs:
            raise serializers.ValidationError({"start_time": "A start time needs a trip."})
        attrs.pop("everything", None)
        return attrs

    def create(self, validated_data: Values) -> Cancellation:
        author = self.take_author(validated_data)
        return commands.cancel(author, **validated_data)


class StopClosureSerializer(ChangeSerializer):
    stop_id = id_field("A stop, or a station with all its platforms.", required=True)
    route_id = id_field("Close it to this route alone.")
    start = MomentField(help_text=f"{MOMENT_HELP} Now, by default.")
    end = MomentField(help_text=f"{MOMENT_HELP} By default, it stays closed until the closure is undone.")

    def validate(self, attrs: Values) -> Values:
        validate_order(attrs.get("start"), attrs.get("end"))
        return attrs

    def create(self, validated_data: Values) -> StopClosure:
        author = self.take_author(validated_data)
        return commands.close_stop(author, **validated_data)


class ChangeViewSet(
    AgencyTimeMixin, mixins.CreateModelMixin, mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet[Any]
):
    permission_classes = [IsDispatcher]
    lookup_value_converter = "int"

    def perform_destroy(self, instance: Any) -> None:
        commands.undo(instance, self.request.user.get_username())


def described(name: str, create: str) -> Callable[[Any], Any]:
    return extend_schema_view(
        list=extend_schema(description=f"The {name}s that have not been undone, newest first."),
        create=extend_schema(description=create),
        retrieve=extend_schema(description=f"One {name}."),
        destroy=extend_schema(description=f"Undo a {name}, and archive its alert. The admin keeps the record."),
    )


@described("cancellation", "Cancel a trip, a block, a route or everything on a service day: they become `CANCELED`.")
class Cancellations(ChangeViewSet):
    queryset = Cancellation.objects.filter(STANDING)
    serializer_class = CancellationSerializer


@described("stop closure", "Close a stop for a period: the calls that fall in it become `SKIPPED`.")
class StopClosures(ChangeViewSet):
    queryset = StopClosure.objects.filter(STANDING)
    serializer_class = StopClosureSerializer
