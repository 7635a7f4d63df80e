import pytest
from django.core.management import call_command
from django.core.management.base import SystemCheckError

from databus.data_folder import LOOPBACK, DataFolder, free_port
from databus.stack import local
from databus.stack.servers import mosquitto
from databus.stack.supervisor import Supervisor
from realtime_engine.fleet import credentials
from realtime_engine.fleet.models import Vehicle
from tests.certificates import self_signed, serves, tracker_over_tls
from tests.harness import wait_until


@pytest.fixture
def pair(settings, tmp_path):
    (folder := tmp_path / "my certificates").mkdir()
    settings.MQTT_TLS_CERT, settings.MQTT_TLS_KEY = made = self_signed(folder / "cert.pem", folder / "key.pem")
    settings.MQTT_TLS_BIND, settings.MQTT_TLS_PORT = LOOPBACK, free_port()
    return made


@pytest.fixture
def secret(pair, settings, tmp_path, transactional_db):
    """The secret of vehicle `bus`, on a broker kept as `databus up` keeps it."""
    settings.MQTT_PORT, settings.MQTT_ACCESS_DIR = free_port(), tmp_path / "mqtt-access"
    issued, folder = credentials.issue_vehicle("bus"), DataFolder(tmp_path)
    with Supervisor(folder) as supervisor:
        supervisor.start(each for each in local.servers(folder) if each.name == mosquitto.NAME)
        with supervisor.in_background():
            wait_until(lambda: serves(settings.MQTT_TLS_PORT, pair[0]))
            yield issued


def test_a_renewed_certificate_is_served_and_no_tracker_is_dropped(pair, secret, settings, tmp_path):
    with tracker_over_tls(settings.MQTT_TLS_PORT, pair[0], "bus", secret) as tracker:
        for link, renewed in zip(pair, self_signed(tmp_path / "cert2.pem", tmp_path / "key2.pem"), strict=True):
            link.unlink()
            link.symlink_to(renewed)  # as certbot does it
        wait_until(lambda: serves(settings.MQTT_TLS_PORT, tmp_path / "cert2.pem"))
        sent = tracker.publish("transit/vehicle/bus/position", "{}", qos=1)
        wait_until(sent.is_published)


def test_revoking_a_vehicle_ends_its_encrypted_connection(pair, secret, settings):
    with tracker_over_tls(settings.MQTT_TLS_PORT, pair[0], "bus", secret) as tracker:
        credentials.revoke(Vehicle.objects.all())
        wait_until(lambda: not tracker.is_connected())


def test_one_file_may_hold_both_certificate_and_key(pair, settings):
    pair[0].write_text(pair[0].read_text() + pair[1].read_text())
    settings.MQTT_TLS_KEY = ""
    call_command("check", tags=["security"])


@pytest.mark.parametrize(
    ("setting", "value", "message"),
    [
        ("MQTT_TLS_CERT", "absent.pem", "MQTT_TLS_CERT is .*absent.pem, which cannot be read"),
        ("MQTT_TLS_CERT", "", "MQTT_TLS_CERT is not"),
        ("MQTT_TLS_KEY", "other.key", "its own key"),
        ("MQTT_TLS_PORT", 1883, "differ from MQTT_PORT"),
    ],
)
def test_a_mistake_is_named_before_anything_starts(pair, settings, tmp_path, monkeypatch, setting, value, message):
    monkeypatch.chdir(tmp_path)
    self_signed("other.pem", "other.key")
    settings.MQTT_PORT = 1883
    setattr(settings, setting, value)
    with pytest.raises(SystemCheckError, match=message):
        call_command("check", tags=["security"])
