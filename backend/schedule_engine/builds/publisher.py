"""Publishes a realtime feed, so that its header time never goes back and one header time has one body."""

import time
from typing import Any, Literal

from django.dispatch import receiver
from google.transit.gtfs_realtime_pb2 import FeedMessage

from feed.changes.in_force import current_plan
from feed.publishing import files, rebuilds
from realtime_engine import keys, redis_client
from schedule_engine.builds.alerts_feed import alerts_feed
from schedule_engine.builds.live_fleet import LiveFleet
from schedule_engine.encoding.descriptors import empty_feed
from schedule_engine.encoding.feeds import FeedName, build_feed
from schedule_engine.encoding.json_form import as_json


def publish_feed(name: FeedName | Literal["alerts"]) -> FeedMessage:
    """Build a feed for the present moment, and publish it. With no schedule, it is empty."""
    with files.lock(name):
        now = _next_header_time(name)
        with redis_client.if_reachable() as redis:
            redis.delete(keys.build_pending(name))  # a change made from here on needs a build of its own
        if (plan := current_plan()) is None:
            message = empty_feed("", now)
        elif name == "alerts":
            message = alerts_feed(plan.timetable, now)
        else:
            message = build_feed(name, plan, LiveFleet(plan.timetable.zone, now), now)
        files.publish(files.realtime(name, "pb"), message.SerializeToString(), now)
        files.publish(files.realtime(name, "json"), as_json(message), now)
    return message


@receiver(rebuilds.feed_outdated)
def _request_one_build(feed: str, **kwargs: Any) -> None:
    with redis_client.if_reachable() as redis:
        if redis.set(keys.build_pending(feed), 1, nx=True, ex=rebuilds.EXPIRES_S):
            rebuilds.request(feed)


def _next_header_time(name: str) -> int:
    earliest = int(files.modified_at(files.realtime(name)) or 0) + 1
    time.sleep(min(max(earliest - time.time(), 0), 1))
    return max(int(time.time()), earliest)
