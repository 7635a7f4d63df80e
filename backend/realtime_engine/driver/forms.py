"""What a driver chooses: a vehicle and a route."""

from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from feed.pages.stops import directory_of
from feed.timetable.timetable import Timetable
from realtime_engine.fleet.models import Vehicle

# In a larger fleet, typing the id is quicker than scrolling to it.
MOST_VEHICLES_LISTED = 200


class VehicleField(forms.ModelChoiceField[Vehicle]):
    def label_from_instance(self, vehicle: Vehicle) -> str:
        return vehicle.label or vehicle.id


class VehicleForm(forms.Form):
    vehicle = VehicleField(
        Vehicle.objects.all(),
        label=_("Vehicle"),
        empty_label="",
        error_messages={"invalid_choice": _("No vehicle has that id.")},
    )


class RouteForm(VehicleForm):
    def __init__(self, timetable: Timetable, data: QueryDict | None = None, **options: Any) -> None:
        super().__init__(data, label_suffix="", **options)
        routes = directory_of(timetable).routes
        names = [(each.id, " · ".join(filter(None, (each.short_name, each.long_name))) or each.id) for each in routes]
        self.fields["route"] = forms.ChoiceField(label=_("Route"), choices=names)
        if Vehicle.objects.count() > MOST_VEHICLES_LISTED:
            self.fields["vehicle"].widget = forms.TextInput()
