"""Taking pushed reports in by the same door as MQTT messages, and saying what became of each."""

import threading
import time
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from redis import RedisError
from rest_framework.exceptions import APIException

from realtime_engine import redis_client
from realtime_engine.fleet.models import Vehicle
from realtime_engine.fleet.outcomes import MAX_DETAIL_LENGTH, BadMessageError, Outcome, Tally
from realtime_engine.sources.reports import Report
from realtime_engine.telemetry import inbox, intake
from realtime_engine.telemetry.flood_guard import FloodGuard
from realtime_engine.telemetry.parser import Fields
from realtime_engine.tracking.fix import Reading

DETAILS = {
    Outcome.NO_RUN: "The vehicle has no run.",
    Outcome.TOO_FREQUENT: "The vehicle reports too often.",
}

_shared_guard = cache(FloodGuard)
_guard_lock = threading.Lock()


class Unavailable(APIException):
    status_code = 503
    default_detail = "Positions cannot be stored just now. Send them again."
    wait = 5  # becomes Retry-After


class Refusal(NamedTuple):
    place: int  # in the batch, from 0
    reason: Outcome
    detail: str


class _RequestGuard(FloodGuard):
    """One request's use of the guard that all threads share. It is asked only about vehicles in service."""

    def __init__(self) -> None:
        self.verdicts: dict[int, bool] = {}  # by the identity of the reading

    def admits(self, reading: Reading, now: float) -> bool:
        with _guard_lock:
            admitted = self.verdicts[id(reading)] = _shared_guard().admits(reading, now)
        return admitted


def admit_positions(vehicle_id: str, positions: Sequence[Fields]) -> list[Refusal]:
    """`admit`, for one vehicle's messages in Databús's own format. The caller has checked who may send them."""
    return admit([Report(vehicle_id, fields) for fields in positions])


def admit(reports: Sequence[Report]) -> list[Refusal]:
    """Take reports whose device ids are vehicle ids. Redis has all but the refused, or this raises Unavailable."""
    now, tally = time.time(), Tally()
    parsed, refusals = _parse(reports, tally, now)
    parsed.sort(key=lambda each: each[1].timestamp)
    readings = [reading for _, reading in parsed]
    guard, redis = _RequestGuard(), redis_client.shared()
    try:
        intake.admit(redis, readings, tally, guard, now)
    except RedisError:
        _shared_guard.cache_clear()  # or the same fixes, sent again, would count as a flood
        raise Unavailable from None
    with redis_client.if_reachable():
        inbox.wake(redis)
    for place, reading in parsed:
        if not (verdict := guard.verdicts.get(id(reading))):
            reason = Outcome.NO_RUN if verdict is None else Outcome.TOO_FREQUENT
            refusals[place] = Refusal(place, reason, DETAILS[reason])
    return sorted(refusals.values())


def known_vehicles(ids: set[str]) -> set[str]:
    return set(Vehicle.objects.filter(id__in=ids).values_list("id", flat=True))


def _parse(reports: Sequence[Report], tally: Tally, now: float) -> tuple[list[tuple[int, Reading]], dict[int, Refusal]]:
    known = known_vehicles({report.device_id for report in reports})
    parsed, refusals = [], {}
    for place, report in enumerate(reports):
        try:
            if not report.device_id and not report.flaw:
                raise BadMessageError(Outcome.MISSING_FIELD, "With a gateway's secret, each names its vehicle's id.")
            readings = report.readings(report.device_id, now)
            if report.device_id not in known:
                raise BadMessageError(Outcome.UNKNOWN_VEHICLE, f"No vehicle has the id {report.device_id}.")
            parsed += [(place, reading) for reading in readings]
        except BadMessageError as error:
            refusals[place] = Refusal(place, error.outcome, str(error)[:MAX_DETAIL_LENGTH])
            tally.drop(report.device_id, error.outcome, str(error))
            if report.device_id not in known:
                tally.forget(report.device_id)
    return parsed, refusals
