import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from realtime_engine.sources import answers
from realtime_engine.sources.models import Source


class Vendor(ThreadingHTTPServer):
    """Another company's server. An answer is JSON, bytes, or a function that writes the whole response."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answers, self.requests = {}, []
        self.released = threading.Event()

    def serve(self, answer, path="/", status=200, **headers):
        self.answers[path] = answer, status, {name.replace("_", "-"): value for name, value in headers.items()}
        return self.url + path

    def source(self, answer, path="/", **fields):
        """An unsaved source that gets this answer."""
        mapping = {"id_path": "id", "latitude_path": "latitude", "longitude_path": "longitude"}
        return Source(**{"name": f"Vendor {path}", "url": self.serve(answer, path)} | mapping | fields)

    def hang(self, request):
        self.released.wait(120)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self)
        answer, status, headers = self.server.answers.get(urlsplit(self.path).path, (b"", 404, {}))
        with suppress(ConnectionError):
            if callable(answer):
                answer(self)
                return
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer if isinstance(answer, bytes) else json.dumps(answer).encode())

    def log_message(self, *args):
        pass


def _serving():
    with Vendor() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.released.set()
        server.shutdown()


vendor = pytest.fixture(_serving, name="vendor")
other_vendor = pytest.fixture(_serving, name="other_vendor")


@pytest.fixture
def ask():
    """Gives one source's answer, or its error."""
    return lambda source: next(answers.ask([source]))[1]
