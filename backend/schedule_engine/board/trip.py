"""One trip's page: assign it, cancel it, turn it short, or end its run."""

import time
from typing import Any, cast

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from feed.api_errors import in_a_sentence
from feed.changes import commands
from feed.changes.in_force import standing_since
from feed.plan.errors import RefusedError
from feed.plan.plan import Plan
from feed.timetable import names
from feed.timetable.clock import parse_date
from feed.timetable.trips import TripKey
from realtime_engine.runs import commands as runs
from realtime_engine.runs import short_turns
from realtime_engine.tracking.lifecycle import UNDER_WAY, Event
from schedule_engine.board import change_views, rows, vehicles
from schedule_engine.board.access import board_page, done
from schedule_engine.board.forms import AssignForm, TripChangeForm
from schedule_engine.board.rows import TripRow, TripStatus

ENDINGS = {"turn-now": Event.SHORT_TURNED, "interrupt": Event.INTERRUPTED}


@board_page
def trip(request: HttpRequest, plan: Plan) -> HttpResponse:
    if (instance := plan.instance(TripKey(*(request.GET.get(name, "") for name in TripKey._fields)))) is None:
        messages.error(request, _("The active schedule has no such trip."))
        return redirect("board:trips")
    now, pressed = time.time(), request.POST.get("form")
    row = rows.of_trip(plan, instance, now)
    run = row.run if row.is_open else None
    assign = AssignForm(request.POST if pressed == "assign" else None, initial={"vehicle": request.GET.get("vehicle")})
    assign.offer("vehicle", vehicles.choices())
    change = _change_form(request.POST if pressed == "change" else None, row)
    if pressed and request.POST.get("run", "") != str(run.id if run else ""):
        messages.error(request, _("This trip's run has changed since you opened the page. Nothing was done."))
        return redirect(request.get_full_path())
    if pressed == "end" and run:
        runs.end(run.id, request.user.get_username())
        return done(request, _("The run has ended."))
    if assign.is_valid() and _assign(assign, row, request, now):
        return done(request, _("Vehicle %(vehicle)s is assigned.") % assign.cleaned_data)
    if change.is_valid():
        with change.showing_refusals():
            _make(change, row, request)
            return done(request, _("The change is in force."))
    day, rules = parse_date(instance.key.start_date), plan.rules_of(instance)
    changes = [each for each in standing_since(day) if not each.lost_digest and each.rule() in rules]
    context = {
        "row": row.shown(),
        "day": day,
        "origin": instance.trip.pattern.stops[0].name,
        "arrives": names.clock(instance.ends_at, plan.timetable),
        "open_run": run,
        "assign": None if row.status is TripStatus.CANCELLED else assign,
        "change": change,
        "changes": change_views.listed(changes, plan),
    }
    return render(request, "board/trip.html", context)


def _change_form(data: Any, row: TripRow) -> TripChangeForm:
    """The form of changes, with only those that can be made to the trip as it stands."""
    instance, form = row.instance, TripChangeForm(data)
    trip, departures = instance.trip, instance.departures
    points = () if row.status is TripStatus.FINISHED else short_turns.turning_points(instance)
    under_way = row.run is not None and row.run.state in UNDER_WAY
    actions = (
        ("cancel", _("Cancel this trip"), True),
        ("cancel-block", _("Cancel what is left of block %(block)s") % {"block": trip.block_id}, trip.block_id),
        ("turn-at", _("Turn it short at a stop"), points),
        ("turn-now", _("Turn it short now, where it is"), under_way),
        ("interrupt", _("Interrupt the run: the vehicle cannot go on"), under_way),
    )
    form.offer("action", [(name, label) for name, label, possible in actions if possible])
    stops = [(at, f"{names.clock(departures[at], row.plan.timetable)} {trip.pattern.stops[at].name}") for at in points]
    form.offer("stop", [("", ""), *stops])
    return form


def _assign(form: AssignForm, row: TripRow, request: HttpRequest, now: float) -> bool:
    asked, instance = form.cleaned_data, row.instance
    options = {"reassign": asked["reassign"], "whole_block": asked["whole_block"] and bool(instance.trip.block_id)}
    try:
        runs.sign_on(row.plan, asked["vehicle"], instance, now, by=cast(User, request.user), confirmed=True, **options)
    except runs.RunInTheWayError:
        form.add_error(None, _("The vehicle or the trip already has a run. To end it, tick the box below."))
    except RefusedError as refusal:
        messages.error(request, in_a_sentence(refusal))
        return False
    return not form.errors


def _make(form: TripChangeForm, row: TripRow, request: HttpRequest) -> None:
    author, action, key, trip = form.author(request), form.cleaned_data["action"], row.instance.key, row.instance.trip
    if action == "cancel":
        commands.cancel(author, parse_date(key.start_date), trip_id=trip.id, start_time=key.start_time)
    elif action == "cancel-block":
        commands.cancel(author, parse_date(key.start_date), block_id=trip.block_id)
    elif action == "turn-at":
        index = form.cleaned_data["stop"]
        short_turns.turn_at(author, row.instance, trip.pattern.stops[index].id, trip.timing.sequences[index])
    elif not (row.run and runs.apply(row.run.id, ENDINGS[action], author)):
        raise RefusedError({"event": _("Only a run that is under way can be interrupted or turned.")})
