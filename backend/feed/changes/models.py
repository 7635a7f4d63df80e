import math

from django.db import models
from django.db.models import Q
from django.utils import timezone

from feed.alerts.models import Alert
from feed.changes.rules.cancelled_trip import Cancelled
from feed.changes.rules.closed_stop import ClosedStop
from feed.changes.rules.cut_short import Cut, index_of
from feed.timetable.clock import format_date
from feed.timetable.timetable import Timetable
from feed.timetable.trips import TripKey
from realtime_engine.runs.models import Run

STANDING = Q(undone_at=None)


class Change(models.Model):
    """A change is never edited or deleted, only undone, so that the record of who did what stays whole."""

    made_by = models.CharField(max_length=150, blank=True, editable=False)
    made_at = models.DateTimeField(default=timezone.now, editable=False)
    undone_by = models.CharField(max_length=150, blank=True, editable=False)
    undone_at = models.DateTimeField(null=True, editable=False)
    alert = models.ForeignKey(Alert, models.SET_NULL, null=True, editable=False, related_name="+")

    class Meta:
        abstract = True
        ordering = ["-id"]


class Cancellation(Change):
    """Of one trip, block or route on a service day. With none of them named, of everything."""

    start_date = models.DateField("service day", db_index=True)
    trip_id = models.TextField(blank=True)
    start_time = models.CharField(max_length=9, blank=True)
    block_id = models.TextField(blank=True)
    route_id = models.TextField(blank=True)

    class Meta(Change.Meta):
        constraints = [
            models.UniqueConstraint(
                fields=["start_date", "trip_id", "start_time", "block_id", "route_id"],
                condition=STANDING,
                name="cancelled_once",
            )
        ]

    def __str__(self) -> str:
        return f"cancellation {self.pk}"

    @property
    def everything(self) -> bool:
        return not any(self.ids().values())

    def ids(self) -> dict[str, str]:
        return {"trip_id": self.trip_id, "block_id": self.block_id, "route_id": self.route_id}

    def for_core(self) -> Cancelled:
        return Cancelled(self.start_date, self.made_at.timestamp(), start_time=self.start_time, **self.ids())


class StopClosure(Change):
    stop_id = models.TextField()
    route_id = models.TextField(blank=True)
    start = models.DateTimeField()
    end = models.DateTimeField(null=True, blank=True, db_index=True)

    def __str__(self) -> str:
        return f"stop closure {self.pk}"

    def ids(self) -> dict[str, str]:
        return {"stop_id": self.stop_id, "route_id": self.route_id}

    def for_core(self) -> ClosedStop:
        end = self.end.timestamp() if self.end else math.inf
        return ClosedStop(self.stop_id, self.route_id, self.start.timestamp(), end)


class ShortTurn(Change):
    """A trip that goes no farther than a stop: by a dispatcher's plan, or because its run was ended there."""

    trip_id = models.TextField()
    start_date = models.DateField("service day", db_index=True)
    start_time = models.CharField(max_length=9)
    stop_id = models.TextField("last stop served")
    stop_sequence = models.BigIntegerField()
    run = models.OneToOneField(Run, models.CASCADE, null=True, editable=False, help_text="The run, once it has ended.")

    class Meta(Change.Meta):
        verbose_name, verbose_name_plural = "short turn or interruption", "short turns and interruptions"

    def __str__(self) -> str:
        return f"short turn {self.pk}"

    @property
    def key(self) -> TripKey:
        return TripKey(self.trip_id, format_date(self.start_date), self.start_time)

    def ids(self) -> dict[str, str]:
        return {"trip_id": self.trip_id, "stop_id": self.stop_id}

    def for_core(self, timetable: Timetable) -> Cut | None:
        """None where the active schedule lacks its trip or its stop."""
        instance = timetable.instance(self.key)
        if instance is None or (index := index_of(instance.trip, self.stop_id, self.stop_sequence)) is None:
            return None
        return Cut(instance, index, self.run.ended_at.timestamp() if self.run and self.run.ended_at else None)


AnyChange = Cancellation | StopClosure | ShortTurn
