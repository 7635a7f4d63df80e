"""The driver's steps: vehicle and route, trip, confirmation, and the run itself."""

import time
from datetime import timedelta
from typing import cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from feed.api_errors import in_a_sentence
from feed.changes.alert_text import Author
from feed.changes.in_force import current_plan
from feed.plan.errors import RefusedError
from feed.plan.plan import Plan
from feed.timetable.trips import TripKey
from realtime_engine.driver import choices
from realtime_engine.driver.forms import RouteForm, VehicleForm
from realtime_engine.driver.positions import MAX_POSITIONS
from realtime_engine.fleet.models import Vehicle
from realtime_engine.runs import commands
from realtime_engine.runs.models import Run
from realtime_engine.tracking.lifecycle import UNCONFIRMED, Event, State, next_state

FOLLOW_UP = timedelta(hours=3)  # how long after a run the page offers what comes next
# A button means the first of its events that the run's state allows.
ACTIONS = {
    "confirm": (Event.CONFIRMED,),
    "finish": (Event.COMPLETED, Event.CANCEL),
    "abandon": (Event.INTERRUPTED, Event.CANCEL, Event.REJECTED),
}
CONFLICTS = {
    "vehicle_id": _("That vehicle is on another trip. Choose another, or ask the dispatcher."),
    "trip_id": _("Another vehicle has that trip. Choose another, or ask the dispatcher."),
    "operator_id": _("End the trip that you are on first."),
}
EARLIER_AFTER = timedelta(minutes=10)  # trips that left longer ago are folded away


@login_required
@never_cache
def home(request: HttpRequest) -> HttpResponse:
    if (plan := current_plan()) is None:
        return redirect("map")
    runs = Run.objects.filter(operator=cast(User, request.user))
    if run := runs.open().first():
        return _drive(request, run, plan)
    last = runs.first()
    form = RouteForm(plan.timetable, initial={"vehicle": last.vehicle_id, "route": last.route_id} if last else {})
    context = {"form": form, "has_no_vehicles": not Vehicle.objects.exists()}
    if last and last.ended_at and timezone.now() - last.ended_at < FOLLOW_UP:
        context |= {"last": last, "offers": choices.after(last, plan)}
    return render(request, "driver/start.html", context)


@login_required
@never_cache
def choose_trip(request: HttpRequest) -> HttpResponse:
    if (plan := current_plan()) is None:
        return redirect("map")
    if not (form := RouteForm(plan.timetable, request.GET)).is_valid():
        return render(request, "driver/start.html", {"form": form})
    vehicle, since = form.cleaned_data["vehicle"], timezone.now() - EARLIER_AFTER
    trips = choices.on_route(form.cleaned_data["route"], vehicle.id, plan, time.time())
    earlier = [each for each in trips if each.departs and each.departs < since]
    coming = [each for each in trips if not each.departs or each.departs >= since]
    return render(request, "driver/trips.html", {"vehicle": vehicle, "earlier": earlier, "coming": coming})


@login_required
@never_cache
def confirm(request: HttpRequest) -> HttpResponse:
    if (plan := current_plan()) is None:
        return redirect("map")
    form, user = VehicleForm(request.GET), cast(User, request.user)
    instance = plan.instance(TripKey(*(request.GET.get(name, "") for name in TripKey._fields)), time.time())
    if instance is None or not form.is_valid():
        messages.error(request, _("That trip or vehicle no longer exists. Choose again."))
        return redirect("driver:home")
    vehicle = form.cleaned_data["vehicle"]
    try:
        commands.require_running(instance)
        if request.method != "POST":
            trip = choices.describe(instance, vehicle.id, plan.timetable)
            return render(request, "driver/confirm.html", {"vehicle": vehicle, "trip": trip})
        commands.sign_on(plan, vehicle.id, instance, time.time(), by=user, operator=user, confirmed=True)
    except commands.RunInTheWayError as refusal:
        is_second_tap = Run.objects.open().filter(operator=user, vehicle=vehicle, trip_id=instance.trip.id).exists()
        for field in () if is_second_tap else refusal.messages:
            messages.error(request, CONFLICTS[field])
    except RefusedError as refusal:
        messages.error(request, in_a_sentence(refusal))
    return redirect("driver:home")


@login_required
@require_POST
def act(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run, id=run_id, operator=request.user)
    events = ACTIONS.get(request.POST.get("action", ""), ())
    if event := next((each for each in events if next_state(State(run.state), each)), None):
        try:
            commands.apply(run.id, event, Author(request.user.get_username(), publish_alert=False))
        except RefusedError as refusal:
            messages.error(request, in_a_sentence(refusal))
    return redirect("driver:home")


def _drive(request: HttpRequest, run: Run, plan: Plan) -> HttpResponse:
    instance = plan.instance(run.key)
    context = {
        "run": run,
        "vehicle": run.vehicle,
        "trip": choices.describe(instance, run.vehicle_id, plan.timetable) if instance else None,
        "now_ms": round(time.time() * 1000),
        "max_positions": MAX_POSITIONS,
    }
    return render(request, "driver/confirm.html" if run.state in UNCONFIRMED else "driver/drive.html", context)
