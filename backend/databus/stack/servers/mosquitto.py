"""Mosquitto, the `telemetry-broker` service."""

import os
from functools import partial
from pathlib import Path

from databus.data_folder import LOOPBACK, DataFolder
from databus.stack import apparmor, tls
from databus.stack.service import EVERYWHERE, Package, ServiceSpec, listens

NAME = "telemetry-broker"
PACKAGE = Package(("mosquitto",), conda="mosquitto>=2,<2.1", apt="mosquitto", brew="mosquitto")

CONFIGURATION = """\
allow_anonymous false
password_file {access}/passwords
acl_file {access}/acl
# Started as root, Mosquitto would otherwise become a user who cannot read the data folder.
user root

# The defaults drop most of a burst. These hold eight minutes of 2,000 fixes a second for an absent consumer.
max_inflight_messages 20000
max_queued_messages 1000000
max_queued_bytes 268435456
set_tcp_nodelay true
# Far above what the consumer accepts, so that an oversized message is counted instead of vanishing.
max_packet_size 262144

persistence true
autosave_interval 2
persistent_client_expiration 14d

log_dest stderr
log_type error
log_type warning
log_type notice
log_timestamp_format %Y-%m-%dT%H:%M:%S
"""
# The version is the oldest accepted.
TLS_LISTENER = """\
listener {port} {bind}
certfile {certificate}
keyfile {key}
tls_version tlsv1.2
"""


def service(folder: DataFolder, port: int, access_dir: Path, bind: str = LOOPBACK) -> ServiceSpec:
    home = folder.home(NAME)
    # The consumer always comes in by loopback.
    addresses = [bind] if bind in {LOOPBACK, EVERYWHERE} else [bind, EVERYWHERE if bind == "::" else LOOPBACK]
    listeners = "".join(f"listener {port} {address}\n" for address in addresses)
    watched = [access_dir / "passwords", access_dir / "acl"]
    if encrypted := tls.listener():
        listeners += TLS_LISTENER.format_map(encrypted._asdict())
        watched += [encrypted.certificate, encrypted.key]
    return ServiceSpec(
        NAME,
        ("mosquitto", "-c", "mosquitto.conf"),
        PACKAGE,
        home=home,
        files={"mosquitto.conf": CONFIGURATION.format(access=os.path.relpath(access_dir, home)) + "\n" + listeners},
        is_ready=partial(listens, LOOPBACK, port),
        reloads_on=tuple(watched),
        advice=partial(apparmor.advice, home, watched),
    )
