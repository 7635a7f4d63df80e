"""The admin's button that builds the alerts feed."""

import time

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST
from google.transit.gtfs_realtime_pb2 import FeedMessage

from feed.publishing import files, rebuilds

POLL_S = 0.1


@require_POST
def build(request: HttpRequest) -> HttpResponse:
    """Have the worker build the feed, as it does after each change, and report whether it did."""
    if not request.user.has_perm("alerts.change_alert"):
        raise PermissionDenied
    name = files.realtime("alerts")
    before = files.modified_at(name)
    if not rebuilds.request("alerts"):
        messages.error(request, "The alerts feed was not built: RabbitMQ is out of reach.")
    elif _is_replaced(name, before):
        count = len(FeedMessage.FromString(files.path_of(name).read_bytes()).entity)
        messages.success(request, f"The alerts feed was built, with {count} alert{'' if count == 1 else 's'}.")
    else:
        waited = f"The alerts feed was not built within {rebuilds.EXPIRES_S} s."
        messages.error(request, f"{waited} The schedule-engine worker is down, busy or failing: see the status page.")
    return redirect("admin:alerts_alert_changelist")


def _is_replaced(name: str, before: float | None) -> bool:
    deadline = time.monotonic() + rebuilds.EXPIRES_S
    while files.modified_at(name) == before:
        if time.monotonic() > deadline:
            return False
        time.sleep(POLL_S)
    return True
