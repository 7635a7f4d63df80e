"""Publishing a realtime feed, so that its header time never goes back and one header time has one body."""

import time
from collections.abc import Callable

from google.transit.gtfs_realtime_pb2 import FeedMessage

from feed.publishing import files
from feed.schedule import active
from feed.timetable.timetable import Timetable
from realtime_engine import keys, redis_client
from schedule_engine.encoding.descriptors import empty_feed
from schedule_engine.encoding.json_form import as_json

Build = Callable[[Timetable, int], FeedMessage]


def publish_feed(name: str, build: Build) -> FeedMessage:
    """Build a feed for the present moment, and publish it. With no schedule, it is empty."""
    with files.lock(name):
        now = _next_header_time(name)
        with redis_client.if_reachable() as redis:
            redis.delete(keys.build_pending(name))  # a change made from here on needs a build of its own
        timetable = active.timetable()
        message = build(timetable, now) if timetable else empty_feed("", now)
        files.publish(files.realtime(name, "pb"), message.SerializeToString(), now)
        files.publish(files.realtime(name, "json"), as_json(message), now)
    return message


def _next_header_time(name: str) -> int:
    earliest = int(files.modified_at(files.realtime(name)) or 0) + 1
    time.sleep(min(max(earliest - time.time(), 0), 1))
    return max(int(time.time()), earliest)
