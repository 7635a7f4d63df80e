import socket

import pytest

from databus.data_folder import LOOPBACK, DataFolder, free_port
from databus.stack import local
from databus.stack.service import StackError


def test_a_taken_port_is_named_with_its_setting():
    port = free_port()
    with socket.create_server((LOOPBACK, port)), pytest.raises(StackError) as refusal:
        local.check_ports(LOOPBACK, {"DATABUS_PORT": free_port(), "MQTT_PORT": port})
    assert str(refusal.value) == f"Port {port} is taken. Set MQTT_PORT to another."


def test_two_services_cannot_share_a_port():
    with pytest.raises(StackError, match="DATABUS_PORT and FLOWER_PORT are both"):
        local.check_ports(LOOPBACK, dict.fromkeys(["DATABUS_PORT", "FLOWER_PORT"], free_port()))


def test_a_private_port_stays_until_something_else_takes_it(tmp_path):
    folder = DataFolder(tmp_path)
    port = folder.port("state")
    assert folder.vacant_port("state", ()) == port
    with socket.create_server((LOOPBACK, port)):
        moved = folder.vacant_port("state", ())
    assert folder.port("state") == moved != port
    assert folder.vacant_port("state", {moved}) != moved


def test_a_server_named_in_the_settings_is_not_started(tmp_path, monkeypatch):
    monkeypatch.setenv("CELERY_BROKER_URL", "amqp://broker.invalid//")
    monkeypatch.setenv("MQTT_HOST", "mqtt.invalid")
    assert [server.name for server in local.servers(DataFolder(tmp_path))] == ["state"]
    assert "MQTT_PORT" not in local.public_ports()
