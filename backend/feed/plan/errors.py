"""The error for a request that the plan or a run's state forbids, and the check for ids that a schedule lacks."""

from collections.abc import Container

from feed.timetable.timetable import Timetable

gettext_noop = str  # marks a message for Django's catalogues, without importing Django


class RefusedError(Exception):
    """Holds a message for each field at fault. The API and the pages translate it, and then fill in the facts."""

    def __init__(self, messages: dict[str, str], **facts: object) -> None:
        super().__init__(messages, facts)
        self.messages, self.facts = messages, facts


def require_known(timetable: Timetable, **ids: str) -> None:
    """Refuse any of these GTFS ids that is neither blank nor in the schedule."""
    kinds: dict[str, tuple[Container[str], str]] = {
        "agency_id": (timetable.agencies, gettext_noop("The active schedule has no agency %(agency_id)s.")),
        "route_id": (timetable.routes, gettext_noop("The active schedule has no route %(route_id)s.")),
        "stop_id": (timetable.stops, gettext_noop("The active schedule has no stop %(stop_id)s.")),
        "trip_id": (timetable.trips, gettext_noop("The active schedule has no trip %(trip_id)s.")),
        "block_id": (timetable.blocks, gettext_noop("The active schedule has no block %(block_id)s.")),
    }
    if unknown := {field: kinds[field][1] for field, name in ids.items() if name and name not in kinds[field][0]}:
        raise RefusedError(unknown, **ids)
