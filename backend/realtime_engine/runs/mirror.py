"""The copy in Redis of who is in service. SQL owns the facts, and `rebuild` restores the copy from it."""

from typing import Any

from django.db import transaction
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from realtime_engine import keys, redis_client
from realtime_engine.fleet.models import Vehicle
from realtime_engine.redis_client import Client
from realtime_engine.runs.models import Run
from realtime_engine.tracking.lifecycle import OPEN, OpenRun, State

# The key goes only if it still names the run that ended: the vehicle may have begun its next.
_DELETE_IF_EQUAL = "if redis.call('get', KEYS[1]) == ARGV[1] then redis.call('del', KEYS[1]) end"


def update(run: OpenRun) -> None:
    with redis_client.if_reachable() as redis:
        pipeline = redis.pipeline()
        if run.state in OPEN:
            pipeline.set(keys.current_run(run.vehicle_id), run.id)
        else:
            pipeline.eval(_DELETE_IF_EQUAL, 1, keys.current_run(run.vehicle_id), run.id)
        (pipeline.sadd if run.state is State.IN_PROGRESS else pipeline.srem)(keys.RUNS_IN_PROGRESS, run.id)
        pipeline.execute()


def rebuild(redis: Client) -> None:
    """Restore the copy. Redis is read before SQL, so that what is added in between is not taken for a leftover."""
    known = {vehicle_id.decode(): int(auto) for vehicle_id, auto in redis.hgetall(keys.FLEET).items()}
    fleet = {vehicle_id: int(auto) for vehicle_id, auto in Vehicle.objects.values_list("id", "auto")}
    held = dict(zip(fleet, redis.mget(map(keys.current_run, fleet)) if fleet else (), strict=True))
    runs = list(Run.objects.open().values_list("vehicle_id", "id", "state"))

    pipeline = redis.pipeline()
    if changed := dict(fleet.items() - known.items()):
        pipeline.hset(keys.FLEET, mapping=changed)
    if removed := known.keys() - fleet.keys():
        pipeline.hdel(keys.FLEET, *removed)
    for vehicle_id, run_id, _ in runs:
        if int(held.pop(vehicle_id, None) or 0) != run_id:
            pipeline.set(keys.current_run(vehicle_id), run_id)
    for vehicle_id, ended in held.items():
        if ended:
            pipeline.eval(_DELETE_IF_EQUAL, 1, keys.current_run(vehicle_id), ended)
    pipeline.delete(keys.RUNS_IN_PROGRESS)
    if in_progress := [run_id for _, run_id, its_state in runs if its_state == State.IN_PROGRESS]:
        pipeline.sadd(keys.RUNS_IN_PROGRESS, *in_progress)
    pipeline.set(keys.GATE_READY, 1).execute()


@receiver([post_save, post_delete], sender=Vehicle)
def _on_vehicle_change(instance: Vehicle, signal: object, **kwargs: Any) -> None:
    vehicle_id, auto = instance.id, int(instance.auto)

    def copy() -> None:
        with redis_client.if_reachable() as redis:
            if signal is post_save:
                redis.hset(keys.FLEET, vehicle_id, auto)
            else:
                redis.hdel(keys.FLEET, vehicle_id)

    transaction.on_commit(copy)
