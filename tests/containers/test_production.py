"""The production overlay, on names for which Caddy signs a certificate itself and asks no authority."""

import json
import re
import shlex
import socket
import ssl
import time
from http.client import HTTPConnection

import pytest
from websockets.sync.client import connect

from databus.data_folder import LOOPBACK, free_port
from realtime_engine.staff.login_limit import FAILURES_PER_NAME
from tests.certificates import self_signed, serves, tracker_over_tls
from tests.harness import wait_until
from tests.town import place

pytestmark = pytest.mark.containers

DOT_ENV = """\
COMPOSE_FILE=docker-compose.yml:docker-compose.production.yml
DATABUS_DOMAIN=localhost
FLOWER_DOMAIN=flower.localhost
"""
# The only departure from the overlay, whose own ports are open to the network and may be taken.
ON_LOOPBACK = """
services:
  proxy: {{ports: !override ["127.0.0.1:{http}:80", "127.0.0.1:{https}:443"]}}
  telemetry-broker: {{ports: !override ["127.0.0.1:{mqtts}:8883"]}}
"""
CADDY_FOLDER = "/var/lib/databus/servers/proxy/caddy"
LOG_IN_THROUGH_THE_PROXY = """
import http.client, socket, ssl, sys
client = http.client.HTTPConnection("localhost")
client.sock = ssl._create_unverified_context().wrap_socket(socket.create_connection(("proxy", 443)), server_hostname="localhost")
client.request("POST", "/api/login/", sys.argv[1], {"Content-Type": "application/x-www-form-urlencoded"})
print(client.getresponse().status)
"""  # noqa: E501


class Site:
    def __init__(self, project):
        self.ports = {name: free_port() for name in ("http", "https", "mqtts")}
        self.authority = project.scratch / "authority.crt"

    def connect(self, host="localhost"):
        plain = socket.create_connection((LOOPBACK, self.ports["https"]), 60)
        return ssl.create_default_context(cafile=self.authority).wrap_socket(plain, server_hostname=host)

    def request(self, path, body=None, host="localhost", **headers):
        client = HTTPConnection(host)
        with self.connect(host) as client.sock:
            headers["Content-Type"] = "application/x-www-form-urlencoded"
            client.request("POST" if body else "GET", path, body, headers)
            reply = client.getresponse()
            reply.text = reply.read().decode()
            return reply


@pytest.fixture(scope="module")
def checkout(project):
    (project.scratch / ".env").write_text(DOT_ENV)
    return project


@pytest.fixture(scope="module")
def site(checkout):
    site = Site(checkout)
    (checkout.scratch / "loopback.yml").write_text(ON_LOOPBACK.format_map(site.ports))
    (checkout.scratch / ".env").write_text(DOT_ENV.replace("production.yml", "production.yml:loopback.yml"))
    checkout.shell("docker compose up --build --detach")
    checkout.load()
    wait_until(lambda: set(checkout.statuses().values()) == {"healthy"}, "health", clue=checkout.statuses)
    root = checkout.shell(f"docker compose exec proxy cat {CADDY_FOLDER}/pki/authorities/local/root.crt")
    site.authority.write_text(root)
    wait_until(lambda: site.request("/api/health").status == 200, "health through the proxy")
    return site


def test_only_the_encrypted_ports_and_the_redirect_are_opened_and_every_log_is_bounded(checkout):
    written = "docker compose -f docker-compose.yml -f docker-compose.production.yml config --format json"
    services = json.loads(checkout.shell(written))["services"]
    ports = {(name, port["published"]) for name, each in services.items() for port in each.get("ports", [])}
    assert ports == {("proxy", "80"), ("proxy", "443"), ("telemetry-broker", "8883")}
    assert {each["logging"]["driver"] for each in services.values()} == {"local"}


def test_a_domain_that_is_missing_is_named(checkout):
    assert "FLOWER_DOMAIN is missing a value" in checkout.attempt("FLOWER_DOMAIN= docker compose config").stderr


def test_the_deployment_check_is_clean(checkout, site):
    assert "no issues" in checkout.shell("docker compose exec orchestrator databus check --deploy")


def test_the_admin_the_websocket_and_flower_are_served_over_https_alone(checkout, site):
    [password] = re.findall(r"Admin password: (\S+)", checkout.shell("docker compose logs prepare"))
    page = site.request("/admin/login/")
    assert (page.status, "Secure" in page.headers["Set-Cookie"]) == (200, True)
    assert "max-age=31536000" in page.headers["Strict-Transport-Security"]
    token = re.match(r"csrftoken=(\w+)", page.headers["Set-Cookie"])[1]
    form = {"Cookie": f"csrftoken={token}", "X-CSRFToken": token, "Origin": "https://localhost"}
    assert site.request("/admin/login/", f"username=admin&password={password}", **form).status == 302
    with connect("ws://localhost/ws/status/", sock=site.connect()) as status:
        assert "last_update" in json.loads(status.recv(60))
    assert site.request("/", host="flower.localhost").status == 401
    (plain := HTTPConnection(LOOPBACK, site.ports["http"])).request("GET", "/admin/", headers={"Host": "localhost"})
    assert plain.getresponse().headers["Location"] == "https://localhost/admin/"


def test_the_login_limit_goes_by_each_clients_real_address(checkout, site):
    right, wrong = (f"username=tester&password={each}" for each in (checkout.password, "wrong"))
    for number in range(FAILURES_PER_NAME):
        assert site.request("/api/login/", wrong, **{"X-Forwarded-For": f"192.0.2.{number}"}).status == 400
    assert site.request("/api/login/", right).status == 429
    from_another_host = shlex.join(["python", "-c", LOG_IN_THROUGH_THE_PROXY, right])
    assert checkout.shell(f"docker compose exec scheduler {from_another_host}") == "200\n"


def test_a_tracker_reports_over_tls_and_the_broker_follows_a_renewal(checkout, site):
    secret, port = checkout.secrets("add_vehicle", "bus-1", "--auto")["bus-1"], site.ports["mqtts"]
    with tracker_over_tls(port, site.authority, "bus-1", secret, retrying=True) as tracker:
        fix = place(0)._asdict() | {"timestamp": int(time.time())} | checkout.trip_due().key._asdict()
        tracker.publish("transit/vehicle/bus-1/position", json.dumps(fix), qos=1)
        wait_until(lambda: "bus-1" in site.request("/feed/realtime/vehicle_positions.json").text, "the bus")
        certificate, _ = self_signed(checkout.scratch / "renewed.crt", checkout.scratch / "renewed.key")
        for kind in ("key", "crt"):
            issued = f"{CADDY_FOLDER}/certificates/local/localhost/localhost.{kind}"
            checkout.shell(f"docker compose exec -T proxy sh -c 'cat > {issued}' < renewed.{kind}")
        wait_until(lambda: serves(port, certificate), "the new certificate")


def test_the_proxy_logs_a_request_that_failed_without_its_secret(checkout, site):
    with checkout.container("orchestrator").killed():
        assert site.request("/api/telemetry/osmand/?secret=hush").status == 502
    wait_until(lambda: "/api/telemetry/osmand/" in checkout.shell("docker compose logs proxy"))
    assert "hush" not in checkout.shell("docker compose logs proxy")
