"""A transactional outbox, which announces the transitions of runs on RabbitMQ, in order and at least once."""

from celery import current_app, signature
from kombu import Exchange

from feed.task_queue import enqueue
from realtime_engine import keys, redis_client
from realtime_engine.runs.models import Transition

EXCHANGE = Exchange("databus.events", type="topic", durable=True)
TASK = "realtime_engine.tasks.announce_transitions"
BATCH = 500
LEASE_S = 30
CONFIRM_S = 10


def wake() -> None:
    with redis_client.if_reachable() as redis:
        if redis.set(keys.OUTBOX_PENDING, 1, nx=True, ex=LEASE_S):
            enqueue(signature(TASK), queue="realtime_engine", expires=LEASE_S)


def announce() -> None:
    redis, waiting = redis_client.shared(), Transition.objects.filter(announced=False)
    redis.delete(keys.OUTBOX_PENDING)
    lease = redis.lock(keys.OUTBOX_LEASE, timeout=LEASE_S, blocking=False)
    if not lease.acquire():
        return  # its holder looks again once it has let go
    try:
        _publish(list(waiting.select_related("run")[:BATCH]))
    finally:
        redis_client.release(lease)
    if waiting.exists():
        wake()


def _publish(transitions: list[Transition]) -> None:
    confirmed = []
    try:
        with current_app.connection_for_write(transport_options={"confirm_publish": True}) as connection:
            producer = connection.Producer(exchange=EXCHANGE, serializer="json")
            for transition in transitions:
                key = f"runs.lifecycle.{transition.event}"
                producer.publish(_body(transition), key, message_id=str(transition.id), timeout=CONFIRM_S)
                confirmed.append(transition.id)
    finally:
        Transition.objects.filter(id__in=confirmed).update(announced=True)


def _body(transition: Transition) -> dict[str, object]:
    run = transition.run
    return {
        "event": transition.event,
        "version": 1,
        "occurred_at": transition.timestamp.isoformat(),
        "producer": "databus",
        "run_id": run.id,
        "from_state": transition.from_state,
        "to_state": transition.to_state,
        "data": {"vehicle_id": run.vehicle_id, "trip_id": run.trip_id, "route_id": run.route_id},
    }
