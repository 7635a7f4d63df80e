"""Carrying a person's choice of block from each trip to the next."""

from collections.abc import Iterator

from feed.timetable.timetable import Timetable
from feed.timetable.trips import TripInstance
from realtime_engine.assignment.run_store import RunStore
from realtime_engine.tracking.fix import Fix
from realtime_engine.tracking.lifecycle import Event, OpenRun, Origin, State
from realtime_engine.tracking.matcher import spots_on


def carry_on(ended: OpenRun, fix: Fix | None, now: float, timetable: Timetable, run_store: RunStore) -> OpenRun | None:
    """Open the first later trip of the block that is neither over nor given to another vehicle by a person.

    `fix` is the one that ended the run, if one did.
    """
    later = {instance.key: instance for instance in _rest_of_block(ended, timetable)}
    holders, over = run_store.holders_of(later), run_store.over_among(later)
    taken = over | {key for key, holder in holders.items() if holder.origin is Origin.PERSON}
    if (following := next((instance for key, instance in later.items() if key not in taken), None)) is None:
        return None
    if fix and ended.state is State.CANCELLED and not spots_on(following.trip.pattern, fix):
        return None  # it abandoned one trip, and shows no sign of serving the next
    if holder := holders.get(following.key):
        run_store.move(holder, Event.REASSIGNED, now)
    why = f"The vehicle was signed on to the whole of block {following.trip.block_id}, and this is its next trip."
    return run_store.open(ended.vehicle_id, following, Origin.PERSON, why, now, whole_block=True)


def _rest_of_block(ended: OpenRun, timetable: Timetable) -> Iterator[TripInstance]:
    instance = timetable.instance(ended.key)
    while instance and (instance := timetable.following(instance)):
        yield instance
