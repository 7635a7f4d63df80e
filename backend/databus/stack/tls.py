"""The MQTT broker's encrypted listener."""

from pathlib import Path
from typing import NamedTuple

from django.conf import settings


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
