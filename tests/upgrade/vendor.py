"""A tracking vendor's server, for Databús to poll."""

import json
import secrets
import threading
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DEVICE = "device-7"


@contextmanager
def vendor(journey):
    """Serve a journey's latest fix to whoever has the key, and give the admin's form for a source that reads it."""
    key = secrets.token_hex()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.headers["Authorization"] != f"Bearer {key}":
                self.send_error(HTTPStatus.UNAUTHORIZED)
                return
            self.send_response(HTTPStatus.OK)
            self.end_headers()
            self.wfile.write(json.dumps({"buses": [{"unit": DEVICE, "gps": journey.fixes()[-1]}]}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield {
                "name": "Vendor's tracking",
                "kind": "json",
                "url": f"http://127.0.0.1:{server.server_port}/buses",
                "active": "on",
                "interval_s": 10,
                "login": "bearer",
                "secret": key,
                "list_path": "buses",
                "id_path": "unit",
                **{f"{name}_path": f"gps.{name}" for name in ("latitude", "longitude", "timestamp")},
                "speed_unit": "mps",
                "odometer_unit": "m",
            }
        finally:
            server.shutdown()
