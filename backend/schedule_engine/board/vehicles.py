"""The vehicles that a dispatcher can put on a trip."""

from datetime import UTC, datetime
from typing import Any

from django.utils.translation import gettext as _

from realtime_engine import redis_client
from realtime_engine.fleet.models import Vehicle
from realtime_engine.fleet.outcomes import reporting_without_run
from realtime_engine.runs.models import Run


def without_run() -> list[tuple[str, datetime]]:
    """The vehicles that report with no run, each with when it last did."""
    heard = {}
    with redis_client.if_reachable() as redis:
        heard = reporting_without_run(redis)
    idle = heard.keys() - _busy()
    return [(vehicle_id, datetime.fromtimestamp(heard[vehicle_id], UTC)) for vehicle_id in sorted(idle)]


def choices() -> list[tuple[str, Any]]:
    """Every vehicle as a choice, in groups, with the likeliest group first."""
    reporting, busy = dict(without_run()), _busy()
    groups: list[list[tuple[str, str]]] = [[], [], []]
    heard, free, taken = groups
    for vehicle_id, label in Vehicle.objects.values_list("id", "label"):
        group = taken if vehicle_id in busy else heard if vehicle_id in reporting else free
        group.append((vehicle_id, f"{vehicle_id} · {label}" if label else vehicle_id))
    names = _("Reporting with no run"), _("Out of service"), _("On a run")
    return [("", ""), *((name, group) for name, group in zip(names, groups, strict=True) if group)]


def _busy() -> set[str]:
    return set(Run.objects.open().values_list("vehicle_id", flat=True))
