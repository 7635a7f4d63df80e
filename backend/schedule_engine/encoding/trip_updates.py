"""The TripUpdates feed.

Its stop times are written in protobuf's wire format, since setting a million fields one by one takes seconds. Numbers
have a fixed width, which any parser accepts, so that one array operation writes them all.
"""

from collections.abc import Iterable, Sequence
from itertools import islice
from weakref import WeakKeyDictionary

import numpy as np
from google.transit.gtfs_realtime_pb2 import FeedMessage, TripUpdate

from feed.timetable.trips import Timing, Trip
from schedule_engine.encoding.descriptors import describe_trip, describe_vehicle, empty_feed
from schedule_engine.prediction.trip_prediction import Integers, TripPrediction

Update, StopEvent = TripUpdate.StopTimeUpdate, TripUpdate.StopTimeEvent
TRIPS_AT_ONCE = 1000
NUMBER, MESSAGE = 0, 2  # wire types
TIME_BYTES, UNCERTAINTY_BYTES, LENGTH_BYTES = 5, 3, 3
EVENT_BYTES = 1 + TIME_BYTES + 1 + UNCERTAINTY_BYTES
TIMES_BYTES = 2 * (2 + EVENT_BYTES)

_heads: WeakKeyDictionary[Timing, dict[bool, list[bytes]]] = WeakKeyDictionary()


def _varints(numbers: Integers, width: int) -> list[Integers]:
    sevens = [numbers >> 7 * place & 0x7F for place in range(width)]
    return [seven | 0x80 for seven in sevens[:-1]] + sevens[-1:]


def encode_times(times: Integers) -> list[bytes]:
    """For each row of a prediction's times, its arrival and departure fields."""
    uncertainty = _varints(times[:, 3], UNCERTAINTY_BYTES)
    columns: list[int | Integers] = []
    for field, moments in (Update.ARRIVAL_FIELD_NUMBER, times[:, 1]), (Update.DEPARTURE_FIELD_NUMBER, times[:, 2]):
        columns += [field << 3 | MESSAGE, EVENT_BYTES]
        columns += [StopEvent.TIME_FIELD_NUMBER << 3 | NUMBER, *_varints(moments, TIME_BYTES)]
        columns += [StopEvent.UNCERTAINTY_FIELD_NUMBER << 3 | NUMBER, *uncertainty]
    table = np.empty((len(times), TIMES_BYTES), np.uint8)
    for at, column in enumerate(columns):
        table[:, at] = column
    return list(table.view(f"V{TIMES_BYTES}").ravel().tolist())


def heads_of(trip: Trip) -> Sequence[bytes]:
    """For each stop of a trip, its update as far as the times, which must follow."""
    timing, unscheduled = trip.timing, trip.unscheduled
    heads = _heads.get(timing) or _heads.setdefault(timing, {})
    if unscheduled not in heads:
        relationship = Update.UNSCHEDULED if unscheduled else Update.SCHEDULED
        names = [
            Update(stop_sequence=sequence, stop_id=stop.id, schedule_relationship=relationship).SerializeToString()
            for sequence, stop in zip(timing.sequences, timing.pattern.stops, strict=True)
        ]
        lengths = np.transpose(_varints(np.array([len(name) + TIMES_BYTES for name in names]), LENGTH_BYTES))
        tag = bytes([TripUpdate.STOP_TIME_UPDATE_FIELD_NUMBER << 3 | MESSAGE])
        heads[unscheduled] = [tag + bytes(length) + name for length, name in zip(lengths.tolist(), names, strict=True)]
    return heads[unscheduled]


def skipped_stop(trip: Trip, index: int) -> bytes:
    sequence, stop = trip.timing.sequences[index], trip.pattern.stops[index]
    update = Update(stop_sequence=sequence, stop_id=stop.id, schedule_relationship=Update.SKIPPED)
    return bytes(TripUpdate(stop_time_update=[update]).SerializePartialToString())


def trip_updates(predictions: Iterable[TripPrediction], feed_version: str, now: float) -> FeedMessage:
    """Encode predictions. What cannot be CANCELED or SKIPPED, on a trip that keeps no timetable, is left out."""
    feed, remaining = empty_feed(feed_version, now), iter(predictions)
    while batch := list(islice(remaining, TRIPS_AT_ONCE)):
        encoded, end = encode_times(np.concatenate([prediction.times for prediction in batch])), 0
        for prediction in batch:
            start, end = end, end + len(prediction.times)
            stops = b"" if prediction.instance.cancelled else _stop_updates(prediction, encoded[start:end])
            if stops or (prediction.instance.cancelled and not prediction.instance.trip.unscheduled):
                _add_trip(feed, prediction, stops)
    return feed


def _stop_updates(prediction: TripPrediction, times: list[bytes]) -> bytes:
    trip, indexes = prediction.instance.trip, prediction.times[:, 0].tolist()
    heads = heads_of(trip)
    updates = [heads[index] + each for index, each in zip(indexes, times, strict=True)]
    if prediction.skipped:
        by_index = dict(zip(indexes, updates, strict=True))
        by_index |= {index: b"" if trip.unscheduled else skipped_stop(trip, index) for index in prediction.skipped}
        updates = [by_index[index] for index in sorted(by_index)]
    return b"".join(updates)


def _add_trip(feed: FeedMessage, prediction: TripPrediction, stops: bytes) -> None:
    update, now = feed.entity.add(id="/".join(prediction.instance.key)).trip_update, feed.header.timestamp
    describe_trip(update.trip, prediction.instance)
    update.timestamp = int(min(prediction.measured_at or now, now))
    update.MergeFromString(stops)
    if prediction.vehicle and not prediction.instance.cancelled:
        describe_vehicle(update.vehicle, prediction.vehicle)
