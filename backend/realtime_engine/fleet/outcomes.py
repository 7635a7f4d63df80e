"""What became of each message, counted for the whole system and for each vehicle."""

import time
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from enum import StrEnum
from typing import NamedTuple

from feed.timetable.clock import DAY_S
from realtime_engine import keys
from realtime_engine.redis_client import Client

DROPS_KEPT_S = 7 * DAY_S
REPORTING_S = 300  # a vehicle heard from this recently counts as reporting
MAX_DETAIL_LENGTH = 200


class Outcome(StrEnum):
    ACCEPTED = "accepted"
    NO_RUN = "no_run"
    NOT_NEWER = "not_newer"
    TOO_LARGE = "too_large"
    NOT_JSON = "not_json"
    MISSING_FIELD = "missing_field"
    NOT_A_NUMBER = "not_a_number"
    OUT_OF_RANGE = "out_of_range"
    ZERO_POSITION = "zero_position"
    WRONG_CLOCK = "wrong_clock"
    TOO_FREQUENT = "too_frequent"
    UNKNOWN_TOPIC = "unknown_topic"
    UNKNOWN_VEHICLE = "unknown_vehicle"
    SERVER_ERROR = "server_error"


class BadMessageError(ValueError):
    def __init__(self, outcome: Outcome, detail: str) -> None:
        super().__init__(detail)
        self.outcome = outcome


class Tally:
    """The outcomes of a batch, which reach Redis together with its other effects."""

    def __init__(self) -> None:
        self.totals: Counter[Outcome] = Counter()
        self._drops: dict[str, dict[Outcome, tuple[int, str]]] = {}

    def accept(self) -> None:
        self.totals[Outcome.ACCEPTED] += 1

    def drop(self, vehicle_id: str, outcome: Outcome, detail: str = "") -> None:
        self.totals[outcome] += 1
        drops = self._drops.setdefault(vehicle_id, {})
        drops[outcome] = drops.get(outcome, (0, ""))[0] + 1, detail[:MAX_DETAIL_LENGTH]

    @property
    def vehicle_ids(self) -> set[str]:
        return set(self._drops)

    def forget(self, vehicle_ids: Iterable[str]) -> None:
        """Count these vehicles' drops in the totals alone, so that made-up ids cannot fill Redis."""
        for vehicle_id in vehicle_ids:
            self._drops.pop(vehicle_id, None)

    def write(self, pipeline: Client, now: float) -> None:
        for outcome, count in self.totals.items():
            pipeline.hincrby(keys.TELEMETRY_COUNTS, outcome, count)
        for vehicle_id, drops in self._drops.items():
            for outcome, (count, detail) in drops.items():
                pipeline.hincrby(keys.drops(vehicle_id), outcome, count)
                pipeline.hset(keys.drops(vehicle_id), f"{outcome}:last", f"{now} {detail}")
            pipeline.expire(keys.drops(vehicle_id), DROPS_KEPT_S)
        if idle := {vehicle_id: now for vehicle_id, drops in self._drops.items() if Outcome.NO_RUN in drops}:
            pipeline.zadd(keys.WITHOUT_RUN, idle).zremrangebyscore(keys.WITHOUT_RUN, 0, now - REPORTING_S)


class Drop(NamedTuple):
    outcome: Outcome
    messages: int
    at: datetime
    detail: str


def totals(redis: Client) -> dict[str, int]:
    return {name.decode(): int(count) for name, count in redis.hgetall(keys.TELEMETRY_COUNTS).items()}


def drops_of(redis: Client, vehicle_id: str) -> list[Drop]:
    stored = {name.decode(): value.decode() for name, value in redis.hgetall(keys.drops(vehicle_id)).items()}
    drops = []
    for outcome in Outcome:
        if outcome in stored:
            at, _, detail = stored[f"{outcome}:last"].partition(" ")
            drops.append(Drop(outcome, int(stored[outcome]), datetime.fromtimestamp(float(at), UTC), detail))
    return drops


def reporting_without_run(redis: Client) -> dict[str, float]:
    """Return the vehicles that lately sent a fix outside a run, each with the time of its last."""
    recent = redis.zrangebyscore(keys.WITHOUT_RUN, time.time() - REPORTING_S, "+inf", withscores=True)
    return {vehicle_id.decode(): at for vehicle_id, at in recent}
