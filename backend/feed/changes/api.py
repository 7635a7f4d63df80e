from collections.abc import Callable
from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, viewsets

from feed.agency_time import AgencyTimeMixin
from feed.changes import commands
from feed.changes.models import STANDING, Cancellation, StopClosure
from feed.changes.serializers import CancellationSerializer, StopClosureSerializer
from feed.permissions import IsDispatcher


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
