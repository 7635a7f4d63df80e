"""One round of polling: claim the sources that are due, ask them, and publish what is new."""

import logging
import time
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db.models import F, QuerySet
from django.utils import timezone
from filelock import FileLock, Timeout
from msgspec.structs import replace

from realtime_engine import keys
from realtime_engine.fleet.outcomes import Outcome, Tally
from realtime_engine.redis_client import Client
from realtime_engine.runs import mirror
from realtime_engine.sources import devices
from realtime_engine.sources.answers import Answer, ParsedReport, ask
from realtime_engine.sources.client import SourceError
from realtime_engine.sources.models import Source
from realtime_engine.sources.reports import plain
from realtime_engine.telemetry import gate
from realtime_engine.telemetry.mqtt_client import publish
from realtime_engine.tracking.fix import Reading

logger = logging.getLogger(__name__)

SLACK_S = 4  # or a round that starts a moment early would find nothing due
MAX_BACK_OFF_S = 120
MARKED_BY = ("timestamp", "latitude", "longitude")


def poll(redis: Client, now: float) -> int:
    """Poll the sources that are due, and return the number of readings published."""
    # Rounds never overlap in a worker, so slow sources hold one process at most.
    with suppress(Timeout), FileLock(settings.DATA_DIR / "run" / "polling.lock", blocking=False):
        if not redis.exists(keys.GATE_READY):
            mirror.rebuild(redis)  # or every vehicle would seem to be in service
        due = Source.objects.filter(active=True, next_poll_at__lte=now)
        claimed = [source for source in due if _is_wanted(redis, source) and claim(source, now)]
        return sum(_take(redis, source, answer, now) for source, answer in ask(claimed))
    return 0


def claim(source: Source, now: float) -> bool:
    """Claim a source by moving its next poll on; False if another worker just has."""
    row, source.next_poll_at = _unchanged(source), now + source.interval_s - SLACK_S
    return bool(row.update(next_poll_at=source.next_poll_at))


def _unchanged(source: Source) -> QuerySet[Source]:
    """Select the source's row, unless it has since been claimed, deleted or edited (which makes it due at once)."""
    return Source.objects.filter(id=source.id, active=True, next_poll_at=source.next_poll_at)


def _is_wanted(redis: Client, source: Source) -> bool:
    verdicts = gate.verdicts(redis, set(devices.vehicles_of(source).values()))
    return not verdicts or Outcome.ACCEPTED in verdicts.values()


def _take(redis: Client, source: Source, answer: Answer | SourceError, started_at: float) -> int:
    if not _unchanged(source).exists():
        return 0
    if isinstance(answer, SourceError):
        back_off_s = min(source.interval_s * 2**source.failures_in_a_row, max(MAX_BACK_OFF_S, source.interval_s))
        allowed_at = time.time() + answer.retry_after_s if answer.retry_after_s else 0
        _fail(source, str(answer), next_poll_at=max(started_at + back_off_s - SLACK_S, allowed_at))
        return 0
    readings, tally, handled = _sift(redis, source, answer)
    try:
        publish(readings)
    except OSError as error:
        _fail(source, f"The source answered, but Databús's own MQTT broker did not take the readings: {error}")
        return 0
    _unchanged(source).update(
        handled=handled,
        failures_in_a_row=0,
        last_success_at=timezone.now(),
        polls=F("polls") + 1,
        published=F("published") + len(readings),
        refused=F("refused") + tally.totals.total() - tally.totals[Outcome.NO_RUN],
    )
    devices.note(source, answer)
    pipeline = redis.pipeline()
    tally.write(pipeline, time.time())
    pipeline.execute()
    return len(readings)


def _sift(redis: Client, source: Source, answer: Answer) -> tuple[list[Reading], Tally, dict[str, str]]:
    """Return the new readings of vehicles in service, a tally of the other new ones, and each device's mark."""
    vehicles = devices.vehicles_of(source)
    verdicts = gate.verdicts(redis, set(vehicles.values()))
    handled = {device_id: mark for device_id, mark in source.handled.items() if device_id in vehicles}
    readings: list[Reading] = []
    tally = Tally()
    for device_id in vehicles.keys() & answer.keys():
        parsed, vehicle_id = answer[device_id], vehicles[device_id]
        in_service = verdicts[vehicle_id] is Outcome.ACCEPTED
        mark = f"{vehicle_id} {in_service} {_mark(parsed)}"
        if handled.get(device_id) == mark:
            continue
        handled[device_id] = mark
        if parsed.flaw:
            tally.drop(vehicle_id, *parsed.flaw)
        elif in_service:
            readings += [replace(reading, vehicle_id=vehicle_id) for reading in parsed.readings]
        else:
            tally.drop(vehicle_id, Outcome.NO_RUN)
    return readings, tally, handled


def _mark(parsed: ParsedReport) -> str:
    """Fingerprint a fix, to tell it from a repeat: by its time, or by its position if it has none."""
    timestamp, latitude, longitude = (plain(parsed.report.fields.get(name)) for name in MARKED_BY)
    return f"{bool(parsed.flaw)} {timestamp or (latitude, longitude)!a:.100}"


def _fail(source: Source, message: str, **changes: Any) -> None:
    if not source.failures_in_a_row or message != source.last_error:
        logger.warning("Source %s failed: %s", source, message)
    counts = {name: F(name) + 1 for name in ("polls", "failures", "failures_in_a_row")}
    _unchanged(source).update(last_error=message, last_error_at=timezone.now(), **counts, **changes)
