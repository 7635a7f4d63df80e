"""Real servers for tests, started once by the product's own code, at the addresses in the test settings."""

import time
from contextlib import contextmanager

import pytest
import redis
from django.conf import settings

from databus.celery import app
from databus.data_folder import DataFolder
from databus.stack.process import POLL_S, STOP_TIMEOUT_S, Process
from databus.stack.servers import mosquitto as _mosquitto
from databus.stack.servers import rabbitmq as _rabbitmq
from databus.stack.servers import redis as _redis

FOLDER = DataFolder(settings.DATA_DIR)


class Server:
    """A server that a test may stop and start. The next test finds it running again."""

    def __init__(self, service):
        self.service, self.process = service, None

    def start(self):
        if self.process and self.process.exit_code is None:
            return
        self.kill()
        self.process = Process(self.service, FOLDER)
        while not self.process.is_ready():
            time.sleep(POLL_S / 5)

    def stop(self):
        if self.process:
            self.process.ask_to_stop()
            self.process.end(STOP_TIMEOUT_S)

    def kill(self):
        if self.process:
            self.process.end()

    def restart(self):
        self.stop()
        self.start()

    def reload(self):
        """Have it take up the files that it watches, if they changed."""
        self.process.reload_if_changed()
        # Mosquitto handles the signal between two turns of its loop, and each connection makes it turn.
        for _ in range(3):
            time.sleep(POLL_S / 2)
            self.service.is_ready()


@contextmanager
def killed_afterwards(service):
    server = Server(service)
    try:
        yield server
    finally:
        server.kill()


@pytest.fixture(scope="session")
def _redis_process():
    with killed_afterwards(_redis.service(FOLDER, FOLDER.port(_redis.NAME))) as server:
        yield server


@pytest.fixture
def redis_server(_redis_process):
    """An empty Redis at `settings.REDIS_URL`."""
    _redis_process.start()
    with redis.Redis.from_url(settings.REDIS_URL) as client:
        client.flushall()
    return _redis_process


@pytest.fixture(scope="session")
def _rabbitmq_process():
    with (
        killed_afterwards(_rabbitmq.port_mapper(FOLDER)) as port_mapper,
        killed_afterwards(_rabbitmq.service(FOLDER, FOLDER.port(_rabbitmq.NAME))) as server,
    ):
        port_mapper.start()
        yield server


@pytest.fixture
def rabbitmq(_rabbitmq_process):
    """RabbitMQ at `settings.CELERY_BROKER_URL`. Its queues last from one test to the next."""
    _rabbitmq_process.start()
    return _rabbitmq_process


def queued(name="realtime_engine"):
    """Empty a task queue, and give the name and arguments of each task that was in it."""
    with app.connection_for_read() as connection:
        queue = app.amqp.queues[name](connection.default_channel)
        queue.declare()
        messages = iter(lambda: queue.get(no_ack=True, accept=["json"]), None)
        return [(message.headers["task"].rpartition(".")[2], message.payload[0]) for message in messages]


@pytest.fixture
def mosquitto():
    """A new Mosquitto at `settings.MQTT_PORT`. Call its `reload` after writing to `settings.MQTT_ACCESS_DIR`."""
    service = _mosquitto.service(FOLDER, settings.MQTT_PORT, settings.MQTT_ACCESS_DIR)
    settings.MQTT_ACCESS_DIR.mkdir(exist_ok=True)
    for path in service.reloads_on:
        if not path.exists():
            path.touch(mode=0o600)
    (service.home / "mosquitto.db").unlink(missing_ok=True)
    with killed_afterwards(service) as server:
        server.start()
        yield server
