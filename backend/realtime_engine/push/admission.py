"""Passes pushed reports to the intake that MQTT messages use, and explains each refusal."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from redis import RedisError
from rest_framework.exceptions import APIException

from realtime_engine import redis_client
from realtime_engine.fleet.models import Vehicle
from realtime_engine.fleet.outcomes import MAX_DETAIL_LENGTH, BadMessageError, Outcome, Tally
from realtime_engine.sources.reports import DeviceReport
from realtime_engine.telemetry import inbox, intake
from realtime_engine.telemetry.flood_guard import FloodGuard
from realtime_engine.tracking.fix import Reading

DETAILS = {Outcome.NO_RUN: "The vehicle has no run.", Outcome.TOO_FREQUENT: "The vehicle reports too often."}

Parsed = list[tuple[int, Reading]]  # each with its report's place in the batch

_shared_guard = FloodGuard()


class Unavailable(APIException):
    status_code = 503
    default_detail = "Positions cannot be stored just now. Send them again."
    wait = 5  # becomes Retry-After


class Refusal(NamedTuple):
    place: int  # in the batch, from 0
    reason: Outcome
    detail: str


def admit(reports: Sequence[DeviceReport]) -> list[Refusal]:
    """Store reports whose device ids are vehicle ids, and list those refused. Raises Unavailable if Redis fails."""
    now, tally, redis = time.time(), Tally(), redis_client.shared()
    parsed, refusals = _parse(reports, tally, now)
    parsed.sort(key=lambda each: each[1].timestamp)
    try:
        verdicts = intake.admit(redis, [reading for _, reading in parsed], tally, _shared_guard, now)
    except RedisError:
        _shared_guard.reset()  # or the same fixes, sent again, would count as a flood
        raise Unavailable from None
    with redis_client.if_reachable():
        inbox.wake(redis)
    for (place, _), verdict in zip(parsed, verdicts, strict=True):
        if verdict is not Outcome.ACCEPTED:
            reason = verdict if verdict in DETAILS else Outcome.NO_RUN  # SQL knows the vehicle, even if Redis does not
            refusals[place] = Refusal(place, reason, DETAILS[reason])
    return sorted(refusals.values())


def known_vehicles(ids: set[str]) -> set[str]:
    return set(Vehicle.objects.filter(id__in=ids).values_list("id", flat=True))


def _parse(reports: Sequence[DeviceReport], tally: Tally, now: float) -> tuple[Parsed, dict[int, Refusal]]:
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
    tally.forget(tally.vehicle_ids - known)
    return parsed, refusals
