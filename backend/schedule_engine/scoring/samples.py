"""Samples of the published TripUpdates, as a rider's app would read them.

Trips are drawn by a hash of their names (bottom-k sampling). So a trip that the feed left out can be found, later,
to have been drawn, and its missing answers are counted as fairly as the given ones.
"""

import heapq
from hashlib import blake2b

import msgspec
from google.transit.gtfs_realtime_pb2 import FeedMessage, TripUpdate

from feed.publishing import files
from feed.timetable.clock import DAY_S
from feed.timetable.trips import TripKey
from schedule_engine.scoring.models import Sample

EVERY_S = 60
TRIPS_PER_SAMPLE = 20
FRESH_S = 45  # an older feed gives no answers
OUTAGE_S = 3 * EVERY_S

Answers = dict[TripKey, dict[int, int]]  # by trip and stop_sequence: seconds from the sample to the predicted arrival


def ticket(key: TripKey, taken_at: int) -> float:
    """Hash a trip to a number from 0 to 1. The trip is in a sample if this is below the sample's share."""
    return int.from_bytes(blake2b(f"{taken_at}/{'/'.join(key)}".encode(), digest_size=6).digest()) / 2**48


def take(now: int) -> None:
    last = Sample.objects.filter(taken_at__lte=now).order_by("taken_at").values_list("taken_at", flat=True).last()
    if last and now - last < EVERY_S / 2:
        return
    updates = _published(now)
    drawn = heapq.nsmallest(TRIPS_PER_SAMPLE + 1, ((ticket(key, now), key) for key in updates))
    share = drawn.pop()[0] if len(drawn) > TRIPS_PER_SAMPLE else 1.0
    samples = [_sample(now, share, {key: _arrivals(updates[key], now) for _, key in drawn})]
    if last and now - last > OUTAGE_S:  # the worker that samples also builds the feed, so riders had no answers
        samples += [_sample(at, 1.0, {}) for at in range(now - EVERY_S, max(last + FRESH_S, now - DAY_S), -EVERY_S)]
    Sample.objects.bulk_create(samples, ignore_conflicts=True)


def answers_of(sample: Sample) -> Answers:
    return dict(msgspec.msgpack.decode(sample.answers, type=list[tuple[TripKey, dict[int, int]]]))


def _sample(taken_at: int, share: float, answers: Answers) -> Sample:
    return Sample(taken_at=taken_at, share=share, answers=msgspec.msgpack.encode(list(answers.items())))


def _published(now: int) -> dict[TripKey, TripUpdate]:
    name = files.realtime("trip_updates")
    if now - (files.modified_at(name) or 0) > FRESH_S:
        return {}
    updates = (entity.trip_update for entity in FeedMessage.FromString(files.path_of(name).read_bytes()).entity)
    return {TripKey(each.trip.trip_id, each.trip.start_date, each.trip.start_time): each for each in updates}


def _arrivals(update: TripUpdate, now: int) -> dict[int, int]:
    return {stop.stop_sequence: stop.arrival.time - now for stop in update.stop_time_update if stop.arrival.time}
