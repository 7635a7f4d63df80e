"""Guards the board's pages, and returns from them to the list of trips."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache

from feed.changes.in_force import current_plan
from feed.permissions import is_dispatcher

View = Callable[..., HttpResponse]


def board_page(view: View) -> View:
    """Open a view to dispatchers, in the agency's time zone. The view is given the plan after the request."""

    @never_cache
    @login_required
    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        if not is_dispatcher(request.user):
            return render(request, "board/unavailable.html", {"forbidden": True}, status=403)
        if (plan := current_plan()) is None:
            return render(request, "board/unavailable.html")
        with timezone.override(plan.timetable.zone):
            return view(request, plan, **kwargs)

    return guarded


def done(request: HttpRequest, message: str) -> HttpResponse:
    messages.success(request, message)
    return redirect("board:trips")
