"""The pages that change more than one trip, and the buttons beside a change in force."""

import time
from itertools import islice
from typing import cast

from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from feed.changes import making, matching_alert, reach
from feed.changes.models import AnyChange, StopClosure
from feed.timetable import names
from feed.timetable.names import folded
from feed.timetable.timetable import Timetable
from schedule_engine.board.access import board_page, done
from schedule_engine.board.change_list import KINDS
from schedule_engine.board.forms import CancelForm, CloseForm

STOPS_SHOWN = 30


@board_page
def cancel(request: HttpRequest, timetable: Timetable) -> HttpResponse:
    form = CancelForm(request.POST or None, timetable, initial={"day": timetable.date_at(time.time())})
    if form.is_valid():
        with form.showing_refusals():
            making.cancel(timetable, form.author(request), form.cleaned_data["day"], route_id=form.route_id())
            return done(request, _("The change is in force."))
    return render(request, "board/cancel.html", {"form": form})


@board_page
def close(request: HttpRequest, timetable: Timetable) -> HttpResponse:
    if (stop := timetable.stops.get(request.GET.get("stop_id", ""))) is None:
        found = list(islice(names.search(timetable, "stop_id", request.GET.get("q", "")), STOPS_SHOWN + 1))
        shown = sorted(found[:STOPS_SHOWN], key=lambda each: folded(each[1]))
        return render(request, "board/find_stop.html", {"stops": shown, "more": found[STOPS_SHOWN:]})
    route_ids = {trip.route_id for trip in reach.trips(StopClosure(stop_id=stop.id), timetable)}
    form = CloseForm(request.POST if request.method == "POST" else None, timetable, route_ids)
    if form.is_valid():
        with form.showing_refusals():
            scope = {name: form.cleaned_data[name] for name in ("route_id", "start", "end")}
            making.close_stop(timetable, form.author(request), stop.id, **scope)
            return done(request, _("The change is in force."))
    context = {"form": form, "stop": names.label(timetable, "stop_id", stop.id), "zone": timetable.zone}
    return render(request, "board/close.html", context)


@require_POST
@board_page
@transaction.atomic
def undo(request: HttpRequest, timetable: Timetable, kind: str, pk: int) -> HttpResponse:
    making.undo(_change(kind, pk), request.user.get_username())
    return done(request, _("The change is undone."))


@require_POST
@board_page
@transaction.atomic
def publish_alert(request: HttpRequest, timetable: Timetable, kind: str, pk: int) -> HttpResponse:
    change = _change(kind, pk)
    if not (change.alert_id or change.undone_at):
        matching_alert.publish(change, timetable, by=request.user.get_username())
    if change.undone_at or not change.alert_id:
        messages.error(request, _("That change no longer affects any trip, so no alert was published."))
        return redirect("board:trips")
    return done(request, _("The alert is published."))


def _change(kind: str, pk: int) -> AnyChange:
    if kind not in KINDS:
        raise Http404
    return cast(AnyChange, get_object_or_404(KINDS[kind].objects.select_for_update(), pk=pk))
