"""What every kind of stored change has in common."""

from datetime import date
from typing import Any
from uuid import uuid4

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from feed.alerts.models import Alert
from feed.api_errors import in_a_sentence
from feed.changes.alert_text import AlertScope, describe_trip
from feed.plan.errors import RefusedError, require_known
from feed.plan.handover import Handover
from feed.plan.instance import TripInstance
from feed.plan.plan import LINGER_S, Plan, Rule
from feed.timetable.clock import day_start, format_date, parse_time
from feed.timetable.trips import TripKey

STANDING = Q(undone_at=None)


class Revision(models.Model):
    """One row, whose token names the present state of the changes. A random one is never reused after a rollback."""

    token = models.UUIDField(default=uuid4)

    def __str__(self) -> str:
        return str(self.token)


class Change(models.Model):
    """A service change. It is never deleted, only undone, so that the record of who did what stays whole."""

    made_by = models.CharField(max_length=150, blank=True, editable=False)
    made_at = models.DateTimeField(default=timezone.now, editable=False)
    undone_by = models.CharField(max_length=150, blank=True, editable=False)
    undone_at = models.DateTimeField(null=True, editable=False)
    alert = models.ForeignKey(Alert, models.SET_NULL, null=True, editable=False, related_name="+")

    lost_digest: Any = ""  # set while the active schedule lacks the trip that it named: see `Handover`

    class Meta:
        abstract = True
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self._meta.verbose_name} {self.pk}"

    @property
    def kind(self) -> str:
        return type(self).__name__.lower()

    @classmethod
    def since(cls, day: date) -> Q:
        """Select those that bear on this service day or a later one."""
        return Q(start_date__gte=day)

    def ids(self) -> dict[str, str]:
        """The GTFS ids that it names, by field."""
        raise NotImplementedError

    def rule(self) -> Rule:
        raise NotImplementedError

    def headline(self, plan: Plan) -> str:
        """The change in a sentence, in the active language: for the board, and for the header of its alert."""
        raise NotImplementedError

    def alert_scope(self, plan: Plan) -> AlertScope | None:
        """What its alert is about, or None where it touches no trip."""
        raise NotImplementedError

    def is_current(self, plan: Plan, now: float) -> bool:
        """Whether it is about the present or the future."""
        raise NotImplementedError

    def is_overridden(self, plan: Plan) -> bool:
        """Whether another change has made its alert untrue."""
        return False

    def carry_over(self, handover: Handover) -> None:
        """Store the names that a new schedule gives to its trips."""

    def problem(self, plan: Plan) -> str:
        """Why it has no effect on the active schedule, or blank."""
        try:
            require_known(plan.timetable, **self.ids())
        except RefusedError as refusal:
            return in_a_sentence(refusal)
        return ""


class DatedChange(Change):
    """A change to the trips of one service day."""

    start_date = models.DateField("service day", db_index=True)
    trip_id = models.TextField(blank=True)
    start_time = models.CharField(max_length=9, blank=True)
    lost_digest = models.CharField(max_length=32, blank=True, editable=False)

    class Meta(Change.Meta):
        abstract = True

    @property
    def key(self) -> TripKey:
        return TripKey(self.trip_id, format_date(self.start_date), self.start_time)

    def is_current(self, plan: Plan, now: float) -> bool:
        if self.start_date >= plan.timetable.date_at(now):
            return True
        if self.lost_digest:  # all that is known of its trip is when it was to start
            return day_start(self.start_date, plan.timetable.zone) + parse_time(self.start_time) + LINGER_S >= now
        return any(self.rule().announced(plan, now))

    def carry_over(self, handover: Handover) -> None:
        if self.trip_id:
            (self.trip_id, _, self.start_time), self.lost_digest = handover.trip(self.key, self.lost_digest)
            self.save()

    def problem(self, plan: Plan) -> str:
        if self.lost_digest or (self.trip_id and not self.instances(plan)):
            return _("The active schedule has no trip with the same route, stops and times.")
        return super().problem(plan)

    def instances(self, plan: Plan) -> list[TripInstance]:
        """The instances that it names in the active schedule."""
        raise NotImplementedError

    def trip_in_words(self, plan: Plan) -> str:
        return describe_trip(instances[0], plan.timetable) if (instances := self.instances(plan)) else self.trip_id
