"""A limit on guessing passwords.

Failures count against the address that they come from, never against an account, so nobody can lock out a person who
is elsewhere. Many people may share an address, so its own limit spares those who have logged in from it before.
"""

import hashlib
import math
from datetime import datetime, timedelta
from ipaddress import IPv6Address, IPv6Network

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

from realtime_engine.staff.models import LoginAttempt

FAILURES_PER_NAME = 5
FAILURES_PER_ADDRESS = 50
FAILURE_COUNTS_FOR = timedelta(minutes=10)
SUCCESS_COUNTS_FOR = timedelta(days=90)
WAIT_S = "databus.login_wait_s"  # a key of `request.META`, which Django's request and DRF's share


def begin(request: HttpRequest, username: str) -> LoginAttempt:
    """Record a failure, until `succeed` says otherwise. Past the limit, raise the error that the login form shows."""
    now = timezone.now()
    attempt = LoginAttempt(
        network=network_of(request.META.get("REMOTE_ADDR", "")),
        username_digest=hashlib.sha256(username.encode()).hexdigest(),
        counts_until=now + FAILURE_COUNTS_FOR,
    )
    if not (free_at := _blocked_until(attempt, now)):
        LoginAttempt.objects.filter(counts_until__lte=now).delete()
        attempt.save()
        if not (free_at := _blocked_until(attempt, now)):  # again, for guesses that arrive together
            return attempt
        attempt.delete()
    wait_s = request.META[WAIT_S] = math.ceil((free_at - now).total_seconds())
    message = _("Too many failed logins. Try again in %(minutes)d min.")
    raise ValidationError(message % {"minutes": math.ceil(wait_s / 60)}, code="throttled")


def succeed(attempt: LoginAttempt) -> None:
    LoginAttempt.objects.filter(network=attempt.network, username_digest=attempt.username_digest).delete()
    attempt.pk, attempt.succeeded, attempt.counts_until = None, True, timezone.now() + SUCCESS_COUNTS_FOR
    attempt.save()


def network_of(address: str) -> str:
    """Return an IPv4 address as it is, and for IPv6 its /64, all of which one subscriber may use."""
    try:
        parsed = IPv6Address(address)
    except ValueError:
        return address[:64]
    return str(parsed.ipv4_mapped or IPv6Network((int(parsed), 64), strict=False))


def _blocked_until(attempt: LoginAttempt, now: datetime) -> datetime | None:
    from_there = LoginAttempt.objects.filter(network=attempt.network, counts_until__gt=now).exclude(pk=attempt.pk)
    by_name = from_there.filter(username_digest=attempt.username_digest)
    ends = _at_limit_until(by_name, FAILURES_PER_NAME)
    if not by_name.filter(succeeded=True).exists():
        ends += _at_limit_until(from_there, FAILURES_PER_ADDRESS)
    return max(ends, default=None)


def _at_limit_until(attempts: QuerySet[LoginAttempt], limit: int) -> list[datetime]:
    failures = attempts.filter(succeeded=False).order_by("-counts_until")
    return list(failures.values_list("counts_until", flat=True)[limit - 1 : limit])


class TooManyLoginsMiddleware(MiddlewareMixin):
    """Gives a refused login the status 429, whichever form or API it came from."""

    def process_template_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if wait_s := request.META.get(WAIT_S):
            response.status_code, response["Retry-After"] = 429, wait_s
        return response
