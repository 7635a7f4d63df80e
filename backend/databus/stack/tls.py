"""The MQTT broker's encrypted listener."""

import ssl
from pathlib import Path
from typing import Any, NamedTuple

from django.conf import settings
from django.core import checks


class Listener(NamedTuple):
    bind: str
    port: int
    certificate: Path
    key: Path


def listener() -> Listener | None:
    if not settings.MQTT_TLS_CERT:
        return None
    # Links are left unresolved, since certbot renews a certificate by moving one.
    paths = (settings.MQTT_TLS_CERT, settings.MQTT_TLS_KEY or settings.MQTT_TLS_CERT)
    return Listener(
        settings.MQTT_TLS_BIND, settings.MQTT_TLS_PORT, *(Path(each).expanduser().absolute() for each in paths)
    )


def check_certificate(**kwargs: Any) -> list[checks.Error]:
    problem = _problem()
    return [checks.Error(problem, id="databus.E010")] if problem else []


def _problem() -> str:
    if not (given := listener()):
        return "MQTT_TLS_KEY is set, but MQTT_TLS_CERT is not." if settings.MQTT_TLS_KEY else ""
    if given.port == settings.MQTT_PORT:
        return f"MQTT_TLS_PORT is {given.port}. It must differ from MQTT_PORT."
    for setting, path in (("MQTT_TLS_CERT", given.certificate), ("MQTT_TLS_KEY", given.key)):
        try:
            path.open("rb").close()
        except OSError as error:
            return f"{setting} is {path}, which cannot be read: {error.strerror}."
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(given.certificate, given.key, password="")
    except ssl.SSLError:
        return "MQTT_TLS_CERT and MQTT_TLS_KEY must be a certificate and its own key, in PEM form, with no passphrase."
    return ""
