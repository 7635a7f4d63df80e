"""Which parts of Databús are at work, and since when without a break."""

from enum import StrEnum

from realtime_engine import keys
from realtime_engine.redis_client import Client


class Part(StrEnum):
    CONSUMER = "consumer"
    SCHEDULER = "scheduler"
    WEB = "web"
    STALE_SCAN = "stale-scan"


def mark(redis: Client, part: Part, now: float, lasts_s: int) -> None:
    redis.pipeline().set(keys.presence(part), now, nx=True).expire(keys.presence(part), lasts_s).execute()


def clear(redis: Client, part: Part) -> None:
    redis.delete(keys.presence(part))


def since(redis: Client, *parts: Part) -> float | None:
    """Return the time since which all these parts have been at work, or None if one of them is not."""
    moments = redis.mget([keys.presence(part) for part in parts])
    return max(map(float, moments)) if all(moments) else None
