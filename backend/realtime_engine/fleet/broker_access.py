"""Mosquitto's password file and access list, written from the database."""

import base64
import hashlib
import secrets
from pathlib import Path

from django.conf import settings
from filelock import FileLock

from feed import atomic_file
from realtime_engine.fleet import topics
from realtime_engine.fleet.models import Gateway, Vehicle

# Mosquitto's own default. Secrets are long and random, so stretching them further would only slow reconnections.
ITERATIONS = 101


def password_hash(secret: str) -> str:
    salt = secrets.token_bytes(12)
    digest = hashlib.pbkdf2_hmac("sha512", secret.encode(), salt, ITERATIONS)
    return f"$7${ITERATIONS}${base64.b64encode(salt).decode()}${base64.b64encode(digest).decode()}"


def write() -> None:
    """Write both files. Whatever runs the broker watches them, and has it reload them."""
    folder = Path(settings.MQTT_ACCESS_DIR)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        vehicles = Vehicle.objects.exclude(broker_hash="").values_list("id", "broker_hash")
        gateways = list(Gateway.objects.exclude(broker_hash="").values_list("id", "broker_hash"))
        logins = [(settings.MQTT_USERNAME, password_hash(settings.MQTT_PASSWORD)), *vehicles, *gateways]
        rules = [f"pattern write {topics.of('%u', '#')}"]
        rules += [f"user {settings.MQTT_USERNAME}", f"topic readwrite {topics.ALL}"]
        for name, _ in gateways:
            rules += [f"user {name}", f"topic write {topics.ALL}"]
        atomic_file.write_private(folder / "acl", "".join(f"{rule}\n" for rule in rules))
        atomic_file.write_private(folder / "passwords", "".join(f"{name}:{hashed}\n" for name, hashed in logins))
