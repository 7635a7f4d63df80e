"""The TripUpdates feed."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
from google.transit.gtfs_realtime_pb2 import FeedMessage

from schedule_engine.encoding.descriptors import describe_trip, describe_vehicle, empty_feed
from schedule_engine.encoding.stop_times import encode_times, heads_of, skipped_stop
from schedule_engine.prediction.values import TripPrediction

TRIPS_AT_ONCE = 1000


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
