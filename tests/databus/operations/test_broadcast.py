from databus import queues
from databus.celery import app
from databus.operations import broadcast


def test_a_broadcast_before_any_worker_has_started_finds_its_exchange(rabbitmq):
    with app.connection_for_write() as connection:
        exchange = queues.BROADCAST_EXCHANGE(connection.channel())
        exchange.delete()
        with app.producer_or_acquire() as producer:
            producer.connection.declared_entities.clear()  # as in a process that has just started
        assert broadcast.send(broadcast.REPORT)
        exchange.declare(passive=True)
