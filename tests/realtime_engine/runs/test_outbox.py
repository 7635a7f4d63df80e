import pytest
from kombu import Queue

from databus.celery import app
from feed.task_queue import BROKER_ERRORS
from realtime_engine import tasks
from realtime_engine.runs.outbox import EXCHANGE

LISTENER = Queue("listener", EXCHANGE, "runs.lifecycle.#")


def received():
    with app.connection_for_read() as connection:
        queue = LISTENER(connection.default_channel)
        queue.declare()
        messages = iter(lambda: queue.get(no_ack=True, accept=["json"]), None)
        return [(message.delivery_info["routing_key"], message.payload) for message in messages]


def test_each_transition_is_announced_once_and_in_order(agency):
    received()
    run = agency.start_run()
    tasks.announce_transitions()
    tasks.announce_transitions()
    keys, bodies = zip(*received(), strict=True)
    assert keys == tuple(f"runs.lifecycle.{step.event}" for step in run.transitions.all())
    assert bodies[-1] == {
        "event": "run_confirmed_by_operator",
        "version": 1,
        "occurred_at": run.transitions.last().timestamp.isoformat(),
        "producer": "databus",
        "run_id": run.id,
        "from_state": "Initialized",
        "to_state": "Confirmed",
        "data": {"vehicle_id": "7", "trip_id": "out", "route_id": "R"},
    }


def test_events_wait_out_a_broker_outage(agency, rabbitmq):
    received()
    rabbitmq.stop()
    assert agency.start_run().state == "Confirmed"
    with pytest.raises(BROKER_ERRORS):
        tasks.announce_transitions()
    rabbitmq.start()
    tasks.catch_up()
    assert len(received()) == 3
