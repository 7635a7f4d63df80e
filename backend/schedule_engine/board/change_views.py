"""The pages that change more than one trip, and the buttons beside a change in force."""

import time
from collections.abc import Iterable
from itertools import islice

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from feed.changes import commands
from feed.changes.alert_text import Author
from feed.changes.models import KINDS, Change
from feed.plan.plan import Plan
from feed.timetable import names
from feed.timetable.names import folded
from schedule_engine.board.access import board_page, done
from schedule_engine.board.forms import CancelForm, CloseForm

STOPS_SHOWN = 30


@board_page
def cancel(request: HttpRequest, plan: Plan) -> HttpResponse:
    form = CancelForm(request.POST or None, plan.timetable, initial={"day": plan.timetable.date_at(time.time())})
    if form.is_valid():
        with form.showing_refusals():
            commands.cancel(form.author(request), form.cleaned_data["day"], route_id=form.route_id())
            return done(request, _("The change is in force."))
    return render(request, "board/cancel.html", {"form": form})


@board_page
def close(request: HttpRequest, plan: Plan) -> HttpResponse:
    if (stop := plan.timetable.stops.get(request.GET.get("stop_id", ""))) is None:
        found = list(islice(names.search(plan.timetable, "stop_id", request.GET.get("q", "")), STOPS_SHOWN + 1))
        shown = sorted(found[:STOPS_SHOWN], key=lambda each: folded(each[1]))
        return render(request, "board/find_stop.html", {"stops": shown, "more": found[STOPS_SHOWN:]})
    route_ids = {call.trip.route_id for call in plan.timetable.calls_at(stop.id)}
    form = CloseForm(request.POST if request.method == "POST" else None, plan.timetable, route_ids)
    if form.is_valid():
        with form.showing_refusals():
            scope = {name: form.cleaned_data[name] for name in ("route_id", "start", "end")}
            commands.close_stop(form.author(request), stop.id, **scope)
            return done(request, _("The change is in force."))
    context = {"form": form, "stop": names.label(plan.timetable, "stop_id", stop.id), "zone": plan.timetable.zone}
    return render(request, "board/close.html", context)


@require_POST
@board_page
def undo(request: HttpRequest, plan: Plan, kind: str, pk: int) -> HttpResponse:
    commands.undo(_change(kind, pk), request.user.get_username())
    return done(request, _("The change is undone."))


@require_POST
@board_page
def publish_alert(request: HttpRequest, plan: Plan, kind: str, pk: int) -> HttpResponse:
    if commands.publish_alert(_change(kind, pk), Author(request.user.get_username())):
        return done(request, _("The alert is published."))
    messages.error(request, _("That change no longer affects any trip, so no alert was published."))
    return redirect("board:trips")


def listed(changes: Iterable[Change], plan: Plan) -> list[dict[str, object]]:
    """Changes as the board's lists show them."""
    return [{"change": each, "headline": each.headline(plan), "problem": each.problem(plan)} for each in changes]


def _change(kind: str, pk: int) -> Change:
    if kind not in KINDS:
        raise Http404
    return get_object_or_404(KINDS[kind], pk=pk)
