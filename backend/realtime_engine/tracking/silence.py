"""Decides when a silent run has lost its signal, leaves the feeds, and expires."""

from feed.plan.plan import Plan
from realtime_engine.tracking.lifecycle import TRACKED, UNCONFIRMED, Event, OpenRun, State, next_state
from realtime_engine.tracking.track import Track
from realtime_engine.tracking.trip_end import is_abandoned

LOST_S = 60.0
HIDDEN_S = 90.0
EXPIRED_S = 600.0
SLOW_TRACKER_INTERVALS = 2.5
SLOWEST_S = 300.0
SCAN_EVERY_S = 30


def _stretched(limit_s: float, track: Track) -> float:
    return max(limit_s, min(SLOW_TRACKER_INTERVALS * track.interval_s, SLOWEST_S))


def overdue(run: OpenRun, track: Track, plan: Plan, now: float, listening_since: float) -> Event | None:
    """The event that is due, if any. Silence counts only while Databús was listening."""
    progress = track.progress_of(run)
    if progress and is_abandoned(progress) and next_state(run.state, Event.ABANDONED):
        return Event.ABANDONED
    heard_at = track.fix.timestamp if track.fix and run.state not in UNCONFIRMED else 0  # no fix keeps those open
    silent_since = max(heard_at, run.opened_at, listening_since)
    if run.state is State.IN_PROGRESS:
        return Event.TRACKING_LOST if now - silent_since >= _stretched(LOST_S, track) else None
    if now - silent_since < EXPIRED_S:
        return None
    instance = None if run.state is State.NO_SIGNAL else plan.instance(run.key)
    return None if instance and now - instance.departs_at < EXPIRED_S else Event.TRACKING_EXPIRED


def is_fresh(track: Track, now: float) -> bool:
    """Whether the position to publish is recent enough."""
    return track.progress is not None and now - track.progress.fix.timestamp < _stretched(HIDDEN_S, track)


def is_visible(run: OpenRun, track: Track, now: float) -> bool:
    """Whether the vehicle belongs in the public feeds."""
    return run.state in TRACKED and track.progress_of(run) is not None and is_fresh(track, now)
