"""Carries a person's choice of block from each trip to the next."""

from feed.plan.plan import Plan
from realtime_engine.assignment.run_store import RunStore
from realtime_engine.tracking.fix import Fix
from realtime_engine.tracking.lifecycle import Event, OpenRun, Origin, State
from realtime_engine.tracking.matcher import spots_on


def carry_on(ended: OpenRun, fix: Fix | None, now: float, plan: Plan, run_store: RunStore) -> OpenRun | None:
    """Open the first later trip of the block that is not cancelled, over, or given to another vehicle by a person.

    `fix` is the one that ended the run, if one did.
    """
    instance = plan.instance(ended.key)
    later = {each.key: each for each in plan.rest_of_block(instance) if not each.cancelled} if instance else {}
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
