"""A trip that ends before its last stop, because it turns short or was interrupted."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from feed.changes.rules.horizon import LINGER_S, ByKey
from feed.timetable.trips import Trip, TripInstance
from schedule_engine.prediction.values import TripPrediction


class Cut(Struct, frozen=True):
    instance: TripInstance
    last_index: int  # of the last stop that it serves
    ended_at: float | None = None  # once its run has ended


def index_of(trip: Trip, stop_id: str, sequence: int) -> int | None:
    """The call that was meant, though a new schedule may have numbered the trip's stops afresh."""
    visits = [index for index, stop in enumerate(trip.pattern.stops) if stop.id == stop_id]
    return min(visits, key=lambda index: abs(trip.timing.sequences[index] - sequence), default=None)


def cut_short(predictions: ByKey, cuts: Iterable[Cut], now: float) -> ByKey:
    changed: ByKey = {}
    for cut in sorted(cuts, key=lambda each: each.ended_at is None):
        instance, key = cut.instance, cut.instance.key
        known = changed.get(key) or (predictions.get(key) if cut.ended_at is None else None)
        missed = frozenset(range(cut.last_index + 1, len(instance.trip.pattern.stops)))
        if missed and (known or max(instance.ends_at, cut.ended_at or 0) + LINGER_S >= now):
            prediction = known or TripPrediction(instance)
            changed[key] = replace(prediction, skipped=prediction.skipped | missed)
    return changed
