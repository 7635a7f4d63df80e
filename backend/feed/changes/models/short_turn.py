from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from feed.changes.alert_text import AlertScope, stop_name, trip_entity
from feed.changes.models.change import STANDING, DatedChange
from feed.plan.instance import TripInstance
from feed.plan.plan import LINGER_S, Plan
from feed.plan.short_turn import ShortenedTrip
from feed.timetable.clock import parse_date
from feed.timetable.trips import TripKey


class ShortTurn(DatedChange):
    """A trip that goes no farther than a stop: by a dispatcher's order, or because its run was ended there."""

    stop_id = models.TextField("last stop served")
    stop_sequence = models.BigIntegerField()
    run_id = models.BigIntegerField(null=True, editable=False, help_text="The run, once it has ended.")

    class Meta(DatedChange.Meta):
        verbose_name, verbose_name_plural = "short turn or interruption", "short turns and interruptions"

    @classmethod
    def standing_on(cls, key: TripKey) -> models.QuerySet["ShortTurn"]:
        return cls.objects.filter(
            STANDING, lost_digest="", **key._asdict() | {"start_date": parse_date(key.start_date)}
        )

    def ids(self) -> dict[str, str]:
        return {"trip_id": self.trip_id, "stop_id": self.stop_id}

    def rule(self) -> ShortenedTrip:
        return ShortenedTrip(self.key, self.stop_id, self.stop_sequence)

    def instances(self, plan: Plan) -> list[TripInstance]:
        named = None if self.lost_digest else plan.instance(self.key)
        return [named] if named and self._index_in(named) is not None else []

    def is_overridden(self, plan: Plan) -> bool:
        return any(each.cancelled or each.last_index != self._index_in(each) for each in self.instances(plan))

    def headline(self, plan: Plan) -> str:
        names = {"trip": self.trip_in_words(plan), "stop": stop_name(self.stop_id, plan)}
        return _("%(trip)s goes no farther than %(stop)s") % names

    def alert_scope(self, plan: Plan) -> AlertScope | None:
        if (instance := next(iter(self.instances(plan)), None)) is None:
            return None
        # A selector cannot tell two calls at one stop apart, so a stop that the trip has also served is not named.
        stop_ids, last_index = [stop.id for stop in instance.trip.pattern.stops], self._index_in(instance) or 0
        missed = [stop_id for stop_id in dict.fromkeys(stop_ids) if stop_ids.index(stop_id) > last_index]
        start, advice = self.made_at.timestamp(), gettext_noop("For the stops after it, please take another trip.")
        entities, end = (
            [trip_entity(instance, each) for each in missed or [""]],
            max(start, instance.ends_at) + LINGER_S,
        )
        return AlertScope(entities, start, end, advice, "NO_SERVICE" if missed else "REDUCED_SERVICE")

    def _index_in(self, instance: TripInstance) -> int | None:
        return instance.trip.index_of(self.stop_id, self.stop_sequence)
