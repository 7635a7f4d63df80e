"""Local certificates, and connections that insist on them."""

import ssl
import subprocess
from contextlib import contextmanager

import paho.mqtt.client as mqtt

from databus.data_folder import LOOPBACK
from tests.harness import wait_until


def self_signed(certificate, key):
    request = [
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
        "-nodes",
        "-days",
        "1",
        "-subj",
        "/CN=localhost",
    ]
    output = ["-addext", "subjectAltName=DNS:localhost", "-out", certificate, "-keyout", key]
    subprocess.run(["openssl", *request, *output], check=True, capture_output=True)
    return certificate, key


def serves(port, certificate):
    try:
        return ssl.get_server_certificate((LOOPBACK, port), timeout=5) == certificate.read_text()
    except OSError:
        return False


@contextmanager
def tracker_over_tls(port, authority, name, secret, retrying=False):
    client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, reconnect_on_failure=retrying)
    client.tls_set(str(authority))
    client.username_pw_set(name, secret)
    client.connect("localhost", port)
    client.loop_start()
    try:
        wait_until(client.is_connected, "the broker admitting a tracker over TLS")
        yield client
    finally:
        client.disconnect()
        client.loop_stop()
