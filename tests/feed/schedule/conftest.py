import itertools
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from feed.schedule.importer import import_gtfs
from tests.town import Town


@pytest.fixture(autouse=True)
def _own_data_folder(settings, tmp_path):
    settings.DATA_DIR = tmp_path


@pytest.fixture
def town():
    return Town().trip("t", "A 08:00, B 08:05, C 08:10")


@pytest.fixture
def load(db, tmp_path):
    """Import a town, and give its version."""
    numbers = itertools.count()
    return lambda town, *args: import_gtfs(town.zip(tmp_path / f"town-{next(numbers)}.zip"), *args).version


@pytest.fixture
def set_clock(time_machine):
    return time_machine.move_to


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        status = 304 if site.etag and self.headers["If-None-Match"] == site.etag else site.status
        site.answers.append(status)
        self.send_response(status)
        self.send_header("ETag", site.etag)
        self.send_header("Content-Length", str(len(site.content) + site.bytes_withheld))
        self.end_headers()
        if status == 200:
            self.wfile.write(site.content)

    def log_message(self, *args):
        pass


@pytest.fixture
def site(town, tmp_path):
    """An agency's web site, on loopback, whose address holds a secret wherever one can be."""
    with HTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.content, server.etag = town.zip(tmp_path / "site.zip").read_bytes(), '"1"'
        server.status, server.answers, server.bytes_withheld = 200, [], 0
        server.url = f"http://me:hush@127.0.0.1:{server.server_port}/hush/gtfs.zip?key=hush"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()
