"""What every page of the board starts and ends with."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache

from feed.permissions import is_dispatcher
from feed.schedule import active

View = Callable[..., HttpResponse]


def board_page(view: View) -> View:
    """For dispatchers, in the agency's time zone. The view is given the timetable after the request."""

    @never_cache
    @login_required
    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        if not is_dispatcher(request.user):
            return render(request, "board/unavailable.html", {"forbidden": True}, status=403)
        if (timetable := active.timetable()) is None:
            return render(request, "board/unavailable.html")
        with timezone.override(timetable.zone):
            return view(request, timetable, **kwargs)

    return guarded


def done(request: HttpRequest, message: str) -> HttpResponse:
    messages.success(request, message)
    return redirect("board:trips")
