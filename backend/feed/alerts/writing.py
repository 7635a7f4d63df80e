"""Storing an alert together with its parts."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction

from feed.alerts.models import Alert, Entity, Period, Translation
from schedule_engine import rebuilding


@transaction.atomic
def store(
    alert: Alert, translations: Iterable[Translation], periods: Iterable[Period], entities: Iterable[Entity], *, by: str
) -> Alert:
    """The parts, which are new, take the place of any that it had."""
    alert.sign(by)
    alert.save()
    parts: dict[Any, Iterable[Any]] = {Translation: translations, Period: periods, Entity: entities}
    for model, rows in parts.items():
        model.objects.filter(alert=alert).delete()
        model.objects.bulk_create(_of(alert, row) for row in rows)
    rebuilding.on_commit("alerts")
    return alert


def _of(alert: Alert, part: Translation | Period | Entity) -> Translation | Period | Entity:
    part.alert = alert
    return part
