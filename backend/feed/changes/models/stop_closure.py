import math
from datetime import UTC, date, datetime, time

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from feed.alerts.models import Entity
from feed.changes.alert_text import AlertScope, route_name, stop_name
from feed.changes.models.change import Change
from feed.plan.closed_stop import ClosedStop
from feed.plan.plan import Plan


class StopClosure(Change):
    stop_id = models.TextField()
    route_id = models.TextField(blank=True)
    start = models.DateTimeField()
    end = models.DateTimeField(null=True, blank=True, db_index=True)

    @classmethod
    def since(cls, day: date) -> Q:
        return Q(end=None) | Q(end__gte=datetime.combine(day, time(), UTC))

    def ids(self) -> dict[str, str]:
        return {"stop_id": self.stop_id, "route_id": self.route_id}

    def rule(self) -> ClosedStop:
        end = self.end.timestamp() if self.end else math.inf
        return ClosedStop(self.stop_id, self.route_id, self.start.timestamp(), end)

    def is_current(self, plan: Plan, now: float) -> bool:
        return self.rule().end > now

    def headline(self, plan: Plan) -> str:
        names = {"stop": stop_name(self.stop_id, plan), "route": route_name(self.route_id, plan)}
        return (_("Route %(route)s does not stop at %(stop)s") if self.route_id else _("%(stop)s is closed")) % names

    def alert_scope(self, plan: Plan) -> AlertScope:
        start, end = self.start.timestamp(), self.end.timestamp() if self.end else None
        return AlertScope([Entity(**self.ids())], start, end, gettext_noop("Please use another stop."))
