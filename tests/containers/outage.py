"""What must hold once a server that went silent is back."""

import json
import time
from contextlib import contextmanager, suppress

from websockets.sync.client import connect

from tests.faults.service import RECOVERY_S
from tests.harness import wait_until

SILENCE_S = 35  # over two feed cycles, so that every process has asked it something
REPORTED_DOWN = {
    "database": {"database"},
    "message-broker": {"broker", "workers"},
    "state": {"state"},
    "telemetry-broker": {"mqtt"},
}


def last_out(service, server):
    """Wait out a silence, during which health must answer and name the server."""
    ends_at = time.monotonic() + SILENCE_S
    wait_until(lambda: service.down() >= REPORTED_DOWN[server], f"health reporting {server}", clue=service.down)
    time.sleep(max(ends_at - time.monotonic(), 0))
    if server == "message-broker":
        assert service.metric("messages_waiting") > SILENCE_S / 2 * len(service.runs), "the consumer should go on"


@contextmanager
def recovering(service):
    """The feeds, the API and a page's open WebSocket all come back after the block, and no fix is lost."""
    with connect(f"{service.stack.url.replace('http', 'ws')}/ws/status/", max_queue=None) as socket:
        yield
        service.assert_recovers()
        service.dispatch()
        with suppress(TimeoutError):
            while True:
                socket.recv(0)
        assert json.loads(socket.recv(RECOVERY_S))["runs"] == len(service.runs)
