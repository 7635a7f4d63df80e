"""The API of short turns. It is here, above the other changes, because where a trip can turn depends on its run."""

from rest_framework import serializers

from feed.alerts.api import Values
from feed.api_fields import ServiceDateField, ServiceTimeField
from feed.changes.api import DATE_HELP, TIME_HELP, ChangeSerializer, ChangeViewSet, described, id_field
from feed.changes.in_force import required_plan
from feed.changes.models import STANDING, ShortTurn
from realtime_engine.runs.short_turns import turn_at


class ShortTurnSerializer(ChangeSerializer):
    start_date = ServiceDateField(help_text=DATE_HELP)
    trip_id = id_field("The trip. It need not have a vehicle yet.", required=True)
    start_time = ServiceTimeField(required=False, help_text=TIME_HELP)
    stop_id = id_field("The last stop that it serves.", required=True)
    stop_sequence = serializers.IntegerField(required=False, help_text="Picks one of several calls at that stop.")
    run_id = serializers.IntegerField(read_only=True, allow_null=True, help_text="Its run, once that has ended.")

    def create(self, validated_data: Values) -> ShortTurn:
        asked = validated_data
        instance = required_plan().resolve(asked["trip_id"], asked["start_date"], asked.get("start_time", ""))
        return turn_at(self.take_author(asked), instance, asked["stop_id"], asked.get("stop_sequence"))


@described("short turn", "Have a trip end at a stop ahead of it: the stops after that become `SKIPPED`.")
class ShortTurns(ChangeViewSet):
    queryset = ShortTurn.objects.filter(STANDING)
    serializer_class = ShortTurnSerializer
