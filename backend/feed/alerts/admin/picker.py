"""Picking a route, a stop, a trip or an agency from the active schedule, with the admin's own search box."""

from itertools import islice
from typing import Any

from django import forms
from django.contrib.admin.widgets import AutocompleteMixin, get_select2_language
from django.http import Http404, HttpRequest, JsonResponse
from django.urls import reverse_lazy

from feed.schedule import active
from feed.timetable import names

MOST_SHOWN = 100


class Picker(forms.Select):
    media = AutocompleteMixin.media  # type: ignore[attr-defined]

    def __init__(self, field: str) -> None:
        self.field, self.i18n_name = field, get_select2_language()
        super().__init__(
            {
                "class": "admin-autocomplete",
                "data-ajax--url": reverse_lazy("admin:alerts_search", args=[field]),
                "data-ajax--delay": 250,
                "data-theme": "admin-autocomplete",
                "data-allow-clear": "true",
                "data-placeholder": "Any",
                "data-width": "100%",
                "data-dropdown-auto-width": "true",
            }
        )

    def optgroups(self, name: str, value: list[str], attrs: dict[str, Any] | None = None) -> Any:
        timetable = active.timetable() if any(value) else None
        chosen = [(each, names.label(timetable, self.field, each) if timetable else each) for each in value if each]
        self.choices = [("", ""), *chosen]
        return super().optgroups(name, value, attrs)


def search(request: HttpRequest, field: str) -> JsonResponse:
    if field not in names.FIELDS:
        raise Http404
    timetable = active.timetable()
    found = names.search(timetable, field, request.GET.get("term", "")) if timetable else iter(())
    return JsonResponse({"results": [{"id": gtfs_id, "text": text} for gtfs_id, text in islice(found, MOST_SHOWN)]})
