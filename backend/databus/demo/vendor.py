"""A simulated tracking company, whose JSON Databús polls. It has its own names and units, as they all do."""

import hmac
import json
import secrets
import socket
import threading
from datetime import UTC, datetime
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from databus.demo.bus_motion import BusState
from realtime_engine.sources.models import Login, Source
from realtime_engine.sources.reports import MPS_IN

NAME = "Demo tracking company"
DEVICE_ID = "GPS-0417"
MAPPING = {
    "list_path": "units",
    "id_path": "serial",
    "latitude_path": "gps.lat",
    "longitude_path": "gps.lng",
    "timestamp_path": "gps.time",
    "bearing_path": "gps.course",
    "speed_path": "gps.kmh",
    "speed_unit": "kmh",
}


class Vendor(ThreadingHTTPServer):
    def __init__(self, host: str) -> None:
        super().__init__((host, 0), _Handler)
        self.url = f"http://{host}:{self.server_port}/units"
        self.token = secrets.token_hex(16)
        self.units: list[object] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def add_as_source(self, vehicle_id: str) -> None:
        """Register this server as a polled source, or update it, since its port and token are new at each start."""
        access = {"url": self.url, "login": Login.BEARER, "secret": self.token, "next_poll_at": 0}
        source, _ = Source.objects.update_or_create(name=NAME, defaults=MAPPING | access)
        source.devices.update_or_create(device_id=DEVICE_ID, defaults={"vehicle_id": vehicle_id})

    def report(self, moment: BusState) -> None:
        position = moment.position
        gps = {
            "lat": position["latitude"],
            "lng": position["longitude"],
            "time": datetime.fromtimestamp(position["timestamp"], UTC).isoformat(),
            "course": position["bearing"],
            "kmh": round(position["speed"] / MPS_IN["kmh"], 1),
        }
        self.units = [{"serial": DEVICE_ID, "gps": gps}]


class _Handler(BaseHTTPRequestHandler):
    server: Vendor
    timeout = 10

    def do_GET(self) -> None:
        if not hmac.compare_digest(
            self.headers.get("Authorization", "").encode(), f"Bearer {self.server.token}".encode()
        ):
            self.send_error(HTTPStatus.UNAUTHORIZED)
            return
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"units": self.server.units}).encode())

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """Log nothing, since a line for each poll would bury the rest."""


def address_seen_from(host: str, port: int) -> str:
    """This program's address on the network that it shares with a server: loopback, or its container's."""
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect((host, port))  # which picks a route, and sends nothing
        return str(probe.getsockname()[0])
