from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, cast

from django import forms
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from feed.agency_time import MomentInput, validate_order, validate_year
from feed.alerts.models import LONGEST_DESCRIPTION
from feed.api_errors import in_a_sentence
from feed.changes.alert_text import Author
from feed.plan.errors import RefusedError
from feed.timetable import names
from feed.timetable.timetable import Timetable
from schedule_engine.board.rows import TripStatus

CAUSES = {
    "UNKNOWN_CAUSE": _("Not given"),
    "TECHNICAL_PROBLEM": _("Breakdown"),
    "ACCIDENT": _("Accident"),
    "WEATHER": _("Weather"),
    "CONSTRUCTION": _("Road works"),
    "MAINTENANCE": _("Maintenance"),
    "SPECIAL_EVENT": _("Special event"),
    "DEMONSTRATION": _("Demonstration"),
    "STRIKE": _("Strike"),
    "HOLIDAY": _("Holiday"),
    "POLICE_ACTIVITY": _("Police activity"),
    "MEDICAL_EMERGENCY": _("Medical emergency"),
    "OTHER_CAUSE": _("Another cause"),
}


def _day(**options: Any) -> forms.DateField:
    widget = forms.DateInput({"type": "date"}, "%Y-%m-%d")
    return forms.DateField(label=_("Service day"), widget=widget, validators=[validate_year], **options)


def _moment(label: Any, help_text: Any) -> forms.DateTimeField:
    return forms.DateTimeField(
        label=label, help_text=help_text, required=False, widget=MomentInput, validators=[validate_year]
    )


def _routes(timetable: Timetable, prefix: str = "") -> list[tuple[str, str]]:
    return [(prefix + route_id, name) for route_id, name in names.search(timetable, "route_id", "")]


class BoardForm(forms.Form):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""

    def offer(self, field: str, choices: Iterable[tuple[Any, Any]]) -> None:
        cast(forms.ChoiceField, self.fields[field]).choices = list(choices)

    @contextmanager
    def showing_refusals(self) -> Iterator[None]:
        try:
            yield
        except RefusedError as refusal:
            self.add_error(None, in_a_sentence(refusal))


class Filters(BoardForm):
    show = forms.ChoiceField(required=False, choices=[("all", ""), *TripStatus.choices], widget=forms.HiddenInput)
    vehicle = forms.CharField(required=False, widget=forms.HiddenInput)
    q = forms.CharField(label=_("Vehicle, trip, block or destination"), required=False, max_length=200)
    route = forms.ChoiceField(label=_("Route"), required=False)
    day = _day(required=False)

    def __init__(self, data: Any, timetable: Timetable) -> None:
        super().__init__(data)
        self.offer("route", [("", _("Every route")), *_routes(timetable)])


class ChangeForm(BoardForm):
    publish_alert = forms.BooleanField(label=_("Publish a matching alert"), required=False, initial=True)
    cause = forms.ChoiceField(label=_("Cause"), choices=CAUSES, required=False)
    description = forms.CharField(
        label=_("A note for riders"), required=False, max_length=LONGEST_DESCRIPTION, widget=forms.Textarea({"rows": 2})
    )

    def author(self, request: HttpRequest) -> Author:
        told = {name: value for name, value in self.cleaned_data.items() if name in Author._fields and value != ""}
        return Author(request.user.get_username(), **told)


class CancelForm(ChangeForm):
    EVERYTHING, ROUTE = "everything", "route:"

    what = forms.ChoiceField(label=_("What to cancel"))
    day = _day()

    def __init__(self, data: Any, timetable: Timetable, **options: Any) -> None:
        super().__init__(data, **options)
        self.offer("what", [("", ""), (self.EVERYTHING, _("All service")), *_routes(timetable, self.ROUTE)])

    def route_id(self) -> str:
        return str(self.cleaned_data["what"]).partition(self.ROUTE)[2]


class CloseForm(ChangeForm):
    route_id = forms.ChoiceField(label=_("Route"), required=False)
    start = _moment(_("Closed from"), _("Leave it blank for now."))
    end = _moment(_("Closed until"), _("Leave it blank to keep it closed until you undo this."))

    def __init__(self, data: Any, timetable: Timetable, route_ids: set[str]) -> None:
        super().__init__(data)
        self.offer("route_id", [("", _("Every route")), *(each for each in _routes(timetable) if each[0] in route_ids)])

    def clean(self) -> None:
        validate_order(self.cleaned_data.get("start"), self.cleaned_data.get("end"))


class TripChangeForm(ChangeForm):
    action = forms.ChoiceField(widget=forms.RadioSelect)
    stop = forms.TypedChoiceField(label=_("Last stop to serve"), coerce=int, required=False, empty_value=None)

    def clean(self) -> None:
        if self.cleaned_data.get("action") == "turn-at" and self.cleaned_data.get("stop") is None:
            self.add_error(None, _("Pick the stop at which the trip turns."))


class AssignForm(BoardForm):
    vehicle = forms.ChoiceField(label=_("Vehicle"))
    whole_block = forms.BooleanField(label=_("Keep it on the rest of the block"), required=False, initial=True)
    reassign = forms.BooleanField(label=_("End any run that is in the way"), required=False)
