"""Asks sources in parallel, and parses their answers. The threads here touch neither SQL nor Redis."""

import logging
import time
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import NamedTuple

from realtime_engine.fleet.outcomes import MAX_DETAIL_LENGTH, BadMessageError, Outcome
from realtime_engine.sources.client import TOO_SLOW, SourceClient, SourceError, possible_keys
from realtime_engine.sources.kinds import gtfs_realtime, mapped_json, traccar
from realtime_engine.sources.models import Kind, Source
from realtime_engine.sources.reports import DeviceReport
from realtime_engine.tracking.fix import Reading

logger = logging.getLogger(__name__)

DEADLINE_S: float = 7
GRACE_S = 1  # after which a thread is left behind: a name lookup cannot be cut short

READERS = {Kind.JSON: mapped_json.read, Kind.GTFS_REALTIME: gtfs_realtime.read, Kind.TRACCAR: traccar.read}


class ParsedReport(NamedTuple):
    """A device's latest report, with its readings, which name no vehicle yet, or the flaw that left it none."""

    report: DeviceReport
    readings: list[Reading]
    flaw: tuple[Outcome, str] | None = None

    @property
    def timestamp(self) -> float:
        return self.readings[0].timestamp if self.readings else 0


Answer = dict[str, ParsedReport]  # by device id


def ask(sources: Sequence[Source]) -> Iterator[tuple[Source, Answer | SourceError]]:
    """Yield each source with its answer or its error, as soon as that comes."""
    pool = ThreadPoolExecutor(max(len(sources), 1), "source")
    waiting = {pool.submit(_ask_safely, source): source for source in sources}
    pool.shutdown(wait=False)
    try:
        for future in as_completed(list(waiting), DEADLINE_S + GRACE_S):
            yield waiting.pop(future), future.result()
    except TimeoutError:
        for future, source in waiting.items():
            yield source, future.result() if future.done() else SourceError(TOO_SLOW)


def _ask_safely(source: Source) -> Answer | SourceError:
    try:
        with SourceClient(source, DEADLINE_S) as client:
            return _latest(source, READERS[Kind(source.kind)](source, client))
    except SourceError as error:
        return SourceError(_without_keys(str(error), source), error.retry_after_s)
    except Exception as error:  # noqa: BLE001 (it must not cost the others their turn, and its text may hold a key)
        name = type(error).__name__
        logger.error("Source %s met a %s at\n%s", source, name, "".join(traceback.format_tb(error.__traceback__)))
        return SourceError(f"Databús failed on this source's answer ({name}). The log has the details.")


def _latest(source: Source, reports: list[DeviceReport]) -> Answer:
    answer: Answer = {}
    now = time.time()
    for report in (report for report in reports if report.device_id):
        try:
            parsed = ParsedReport(report, report.readings("", now))
        except BadMessageError as error:
            parsed = ParsedReport(report, [], (error.outcome, _without_keys(str(error), source)[:MAX_DETAIL_LENGTH]))
        if report.device_id not in answer or parsed.timestamp > answer[report.device_id].timestamp:
            answer[report.device_id] = parsed
    if reports and not answer:
        raise SourceError("No record in the answer has a usable device id.")
    return answer


def _without_keys(text: str, source: Source) -> str:
    """Hide the source's keys in a message, which may quote an answer that echoes the request."""
    for key in possible_keys(source):
        text = text.replace(key, "…")
    return text
