"""What service changes do to predictions: one rule to a module. Plain Python."""

from msgspec import Struct

from feed.changes.rules.broken_block import withdraw_after_breaks
from feed.changes.rules.cancelled_trip import CancelledTrips, cancel_trips
from feed.changes.rules.closed_stop import ClosedStop, close_stops
from feed.changes.rules.cut_short import Cut, cut_short
from feed.timetable.timetable import Timetable
from schedule_engine.prediction.values import TripPrediction


class Changes(Struct, frozen=True):
    cancelled: CancelledTrips
    closed: list[ClosedStop]
    cuts: list[Cut]


def apply_changes(
    predictions: list[TripPrediction], changes: Changes, timetable: Timetable, now: float
) -> list[TripPrediction]:
    """The predictions as changed, and one with no times for each changed trip that had none."""
    if not (changes.cancelled or changes.closed or changes.cuts):
        return predictions
    cut_keys = {cut.instance.key for cut in changes.cuts}
    unbroken = withdraw_after_breaks(predictions, lambda each: each.key in cut_keys or changes.cancelled.covers(each))
    by_key = {prediction.instance.key: prediction for prediction in unbroken}
    by_key |= cut_short(by_key, changes.cuts, now)
    by_key |= close_stops(by_key, changes.closed, timetable, now)
    by_key |= cancel_trips(by_key, changes.cancelled, timetable, now)
    return list(by_key.values())
