"""Tells a vehicle that has been parked from one that is only held up."""

from feed.timetable.geometry import distance_m
from realtime_engine.assignment.hypotheses import evidence
from realtime_engine.assignment.layover import may_be_waiting
from realtime_engine.assignment.state import Search
from realtime_engine.tracking.fix import Fix
from realtime_engine.tracking.matcher import apart_m, place_of
from realtime_engine.tracking.progress import Progress

# How long a vehicle may stand and keep its trip:
PULLED_OFF_S = 60.0  # well away from the line,
HELD_UP_S = 180.0  # at its berth, or before it has shown much of the trip,
LAID_UP_S = 900.0  # and anywhere else

PROVEN = 2.5  # the evidence of some 750 m from the terminal, or of some kilometres from elsewhere
BERTHED_S = 7200.0
BERTH_M = 100.0


def note_berth(search: Search, fix: Fix) -> None:
    """Remember where the vehicle last stood for hours, since no schedule says where the depots are."""
    if fix.timestamp - search.fix.timestamp >= BERTHED_S and apart_m(search.fix, fix) <= BERTH_M:
        search.berth = place_of(fix)


def is_parked(search: Search, progress: Progress | None) -> bool:
    """Whether a standing vehicle has stopped serving its run, rather than waiting for its time."""
    fix, stood_s = search.fix, search.seen_at - search.fix.timestamp
    if progress is None or stood_s < PULLED_OFF_S or may_be_waiting(search):
        return False
    if progress.detoured and progress.off_route_since is not None:
        return True
    at_berth = search.berth is not None and distance_m(search.berth, fix.latitude, fix.longitude) <= BERTH_M
    unproven = all(evidence(hypothesis) < PROVEN for hypothesis in search.hypotheses)
    patience_s = HELD_UP_S if at_berth or unproven else LAID_UP_S
    return stood_s >= patience_s and (progress.delay_s is None or progress.delay_s >= patience_s / 2)
