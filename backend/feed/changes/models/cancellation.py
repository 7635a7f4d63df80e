from django.db import models
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from feed.alerts.models import Entity
from feed.changes.alert_text import AlertScope, route_name, trip_entity
from feed.changes.models.change import DatedChange
from feed.plan.cancelled_trip import CancelledTrip
from feed.plan.handover import Handover
from feed.plan.instance import TripInstance
from feed.plan.plan import LINGER_S, Plan


class Cancellation(DatedChange):
    """Cancels one trip, block or route on a service day or, with none of them named, everything."""

    block_id = models.TextField(blank=True)
    route_id = models.TextField(blank=True)

    @property
    def everything(self) -> bool:
        return not any(self.ids().values())

    def ids(self) -> dict[str, str]:
        return {"trip_id": self.trip_id, "block_id": self.block_id, "route_id": self.route_id}

    def rule(self) -> CancelledTrip:
        return CancelledTrip(self.start_date, self.made_at.timestamp(), start_time=self.start_time, **self.ids())

    def instances(self, plan: Plan) -> list[TripInstance]:
        return [] if self.lost_digest else self.rule().instances(plan)

    def carry_over(self, handover: Handover) -> None:
        """A block that no longer has the same trips gives way to a cancellation of each trip that it had."""
        if not self.block_id:
            return super().carry_over(handover)
        if block_id := handover.block(self.block_id, self.start_date):
            self.block_id = block_id
        else:
            self.undone_at = timezone.now()
            kept = {name: getattr(self, name) for name in ("start_date", "made_by", "made_at", "alert")}
            for key in (each.key for each in self.instances(Plan(handover.old))):
                Cancellation(trip_id=key.trip_id, start_time=key.start_time, **kept).carry_over(handover)
        return self.save()

    def headline(self, plan: Plan) -> str:
        names = {"day": date_format(self.start_date, "MONTH_DAY_FORMAT"), "route": route_name(self.route_id, plan)}
        if self.trip_id:
            return _("%(trip)s is cancelled on %(day)s") % (names | {"trip": self.trip_in_words(plan)})
        if self.block_id:  # riders are never told a block's name
            return _("Some trips are cancelled on %(day)s") % names
        return (_("Route %(route)s is cancelled on %(day)s") if self.route_id else _("No service on %(day)s")) % names

    def alert_scope(self, plan: Plan) -> AlertScope | None:
        if not (instances := self.instances(plan)):
            return None
        start, end = self.made_at.timestamp(), max(each.ends_at for each in instances)
        if self.trip_id or self.block_id:
            advice = gettext_noop("Please take another trip.")
            return AlertScope([trip_entity(each) for each in instances], start, max(start, end) + LINGER_S, advice)
        if self.everything and all(plan.timetable.agencies):
            entities = [Entity(agency_id=agency_id) for agency_id in plan.timetable.agencies]
        else:
            entities = [Entity(route_id=route_id) for route_id in sorted({each.trip.route_id for each in instances})]
        # Apps would close the route or the agency from the alert's start, so that must wait for the first trip.
        start = min(max(start, min(each.starts_at for each in instances)), end - 1)
        return AlertScope(entities, start, end, gettext_noop("Please find another way to travel."), severity="SEVERE")
