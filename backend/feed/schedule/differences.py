"""What one version adds to another, and removes from it."""

from typing import NamedTuple

from feed.schedule.models import Route, Row, Stop, Trip, Version

_NAMES: dict[type[Row], tuple[str, ...]] = {
    Route: ("route_short_name", "route_long_name"),
    Stop: ("stop_name",),
    Trip: ("route_id", "trip_headsign"),
}


class Difference(NamedTuple):
    kind: str  # routes, stops or trips
    added: list[tuple[str, str]]  # each an id and a name
    removed: list[tuple[str, str]]


def between(old: Version, new: Version) -> list[Difference]:
    found = []
    for model in _NAMES:
        before, after = _names(model, old), _names(model, new)
        added = [(key, name) for key, name in after.items() if key not in before]
        removed = [(key, name) for key, name in before.items() if key not in after]
        found.append(Difference(str(model._meta.verbose_name_plural), added, removed))
    return found


def summary(differences: list[Difference]) -> str:
    return " ".join(
        f"{each.kind.title()}: {len(each.added):,} added, {len(each.removed):,} removed." for each in differences
    )


def _names(model: type[Row], version: Version) -> dict[str, str]:
    rows = model._default_manager.filter(version=version).order_by(model.KEY).values_list(model.KEY, *_NAMES[model])
    return {key: " ".join(filter(None, names)) for key, *names in rows}
