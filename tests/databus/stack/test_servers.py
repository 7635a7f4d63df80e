import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import amqp
import psutil
import psycopg
import pytest
import redis
from kombu import Connection

from databus.data_folder import DataFolder, free_port
from databus.stack.process import launch_options
from databus.stack.servers import postgresql
from databus.stack.servers import redis as redis_service
from databus.stack.throwaway import ThrowawayStack
from tests.harness import wait_until
from tests.servers import FOLDER, killed_afterwards


def listening_addresses(pid):
    return {found.laddr.ip for found in psutil.Process(pid).net_connections() if found.status == psutil.CONN_LISTEN}


def test_redis_needs_its_password(redis_server):
    with pytest.raises(redis.AuthenticationError), redis.Redis(port=FOLDER.port("state"), retry=None) as stranger:
        stranger.get("anything")


def test_redis_keeps_what_it_acknowledged_when_killed(redis_server, settings):
    with redis.Redis.from_url(settings.REDIS_URL) as client:
        client.set("fix", "kept")
    redis_server.kill()
    redis_server.start()
    with redis.Redis.from_url(settings.REDIS_URL) as client:
        assert client.get("fix") == b"kept"


def test_a_redis_of_ones_own_may_listen_on_a_unix_socket(tmp_path):
    use = "from feed.publishing import heartbeat as h; from realtime_engine import redis_client as s; h.send(0, 0); "
    with tempfile.TemporaryDirectory() as short:  # a socket's path has a limit
        socket, folder = Path(short, "redis.sock"), DataFolder(tmp_path)
        service = redis_service.service(folder, free_port())
        service = replace(service, name="own-redis", command=(*service.command, "--unixsocket", str(socket)))
        stack = ThrowawayStack(tmp_path, {"REDIS_URL": f"unix://:{folder.secret('state')}@{socket}"})
        with killed_afterwards(service) as server:
            server.start()
            assert stack.command("shell", "-v0", "-c", use + "print(s.shared().ping())") == "True\n"


def test_rabbitmq_admits_databus_and_no_guest(rabbitmq, settings):
    with Connection(settings.CELERY_BROKER_URL) as ours:
        assert ours.connect().connected
        with pytest.raises(amqp.AccessRefused), ours.clone(userid="guest", password="guest") as guest:
            guest.connect()


@pytest.mark.slow
def test_rabbitmq_that_has_lost_its_user_ends_and_admits_databus_again_once_restarted(rabbitmq, settings):
    for arguments in (["await_startup"], ["delete_user", "databus"]):
        subprocess.run(**launch_options(replace(rabbitmq.service, command=("rabbitmqctl", *arguments))), check=True)
    wait_until(lambda: rabbitmq.process.exit_code, "RabbitMQ ending")
    rabbitmq.start()
    with Connection(settings.CELERY_BROKER_URL) as ours:
        assert ours.connect().connected


def test_every_server_listens_on_loopback_alone(redis_server, rabbitmq, mosquitto):
    for name in ("state", "message-broker", "erlang-port-mapper", "telemetry-broker"):
        addresses = listening_addresses(int(FOLDER.pid_file(name).read_text()))
        assert addresses - {"::1"} == {"127.0.0.1"}, name


@pytest.mark.slow
def test_a_throwaway_postgresql_needs_its_password_and_goes_away(tmp_path):
    folder = DataFolder(tmp_path)
    with postgresql.throwaway(folder) as url:
        pid = int(folder.pid_file("database").read_text())
        with psycopg.connect(url) as connection:
            assert connection.execute("SHOW server_encoding").fetchone() == ("UTF8",)
        with pytest.raises(psycopg.OperationalError, match="password"):
            psycopg.connect(url, password="wrong")
    assert not psutil.pid_exists(pid)
