from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.template.defaultfilters import pluralize
from tqdm import tqdm

from feed.gtfs.errors import GtfsError
from feed.plan.plan import Plan
from feed.timetable.builder import load_timetable
from realtime_engine.tracking.fix import Fix
from realtime_engine.tracking.lifecycle import Event
from schedule_engine.prediction.travel_times import TravelTimes
from schedule_engine.replay.playback import Playback, write_snapshots
from schedule_engine.replay.position_log import Recording, read_recording

ENDINGS = {
    Event.COMPLETED: "completed",
    Event.REASSIGNED: "reassigned",
    Event.TRACKING_EXPIRED: "expired",
    Event.ABANDONED: "abandoned",
}


class Command(BaseCommand):
    help = "Write the feeds that Databús would have published for a log of positions. It needs no server."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--gtfs", type=Path, required=True, metavar="ZIP", help="the schedule")
        parser.add_argument("--positions", type=Path, required=True, metavar="CSV", help="the log; may be gzipped")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write the feeds")
        parser.add_argument("--history", type=Path, metavar="CSV", help="an earlier log, to learn from first")
        parser.add_argument("--every", type=int, default=15, metavar="S", help="seconds between snapshots (15)")
        parser.add_argument("--auto", action="store_true", help="ignore trip_id, and find each vehicle's trips")

    def handle(
        self, *, gtfs: Path, positions: Path, out: Path, history: Path | None, every: int, auto: bool, **_: Any
    ) -> None:
        if every < 1:
            raise CommandError("--every must be 1 second or more.")
        try:
            timetable = load_timetable(gtfs)
            recording = read_recording(positions, timetable, with_trips=not auto)
            earlier = read_recording(history, timetable, with_trips=not auto) if history else None
        except GtfsError as error:
            raise CommandError(error) from error
        travel_times = TravelTimes()
        if history and earlier:
            learning = Playback(Plan(timetable), travel_times, auto=auto)
            for fix in _with_bar(earlier, "Learning"):
                learning.take(fix)
            self._summarise(history, earlier, learning)
        playback = Playback(Plan(timetable), travel_times, auto=auto)
        try:
            count = write_snapshots(playback.play(_with_bar(recording, "Replaying"), every), out)
        except OSError as error:
            raise CommandError(f"{error.filename or out} cannot be written: {error.strerror}.") from error
        self._summarise(positions, recording, playback)
        if not auto and not any(fix.trip_id for fix in recording.fixes):
            self.stdout.write("No row has a trip_id. Add --auto, and Databús will find each vehicle's trips.")
        self.stdout.write(f"Wrote {_count(count, 'snapshot')} of each feed to {out}")

    def _summarise(self, path: Path, recording: Recording, playback: Playback) -> None:
        events, rows = playback.run_store.events, len(recording.fixes) + recording.unusable.total()
        endings = "".join(f", {events[event]:,} {word}" for event, word in ENDINGS.items() if events[event])
        self.stdout.write(f"{path.name}: {_count(rows, 'row')}, {_count(len(playback.tracks), 'vehicle')}")
        self.stdout.write(f"  {_count(events[Event.CONFIRMED], 'run')}{endings}")
        for reason, count in recording.unusable.most_common():
            self.stdout.write(f"  {count:,} unusable, first on line {recording.first_lines[reason]}: {reason}")
        for reason, count in playback.idle.most_common():
            self.stdout.write(f"  {count:,} not published: {reason}")


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{pluralize(count)}"


def _with_bar(recording: Recording, doing: str) -> Iterable[Fix]:
    return tqdm(recording.fixes, doing, unit=" fixes", leave=False, disable=None)
