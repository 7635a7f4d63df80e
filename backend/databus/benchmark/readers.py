"""Clients that download the public feeds."""

import itertools
import threading
import time
from collections import Counter, deque
from collections.abc import Mapping
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException

from google.transit.gtfs_realtime_pb2 import FeedMessage

from databus.data_folder import LOOPBACK
from feed.publishing import files

POLL_S = 0.25
CONNECTIONS = 4


class Reader(threading.Thread):
    def __init__(self, port: int) -> None:
        super().__init__(daemon=True)
        self.stopping = threading.Event()
        self._connection = HTTPConnection(LOOPBACK, port, timeout=30)

    def fetch(self, feed: str, etag: str, encoding: str) -> tuple[int, str, bytes]:
        """Download a feed, and give the status (0 for no answer), the ETag and the body."""
        try:
            headers = {"If-None-Match": etag, "Accept-Encoding": encoding}
            self._connection.request("GET", f"/feed/{files.realtime(feed)}", headers=headers)
            reply = self._connection.getresponse()
            return reply.status, reply.headers.get("ETag", etag), reply.read()
        except (OSError, HTTPException):
            self._connection.close()
            return 0, etag, b""


class Witness(Reader):
    """Times each fix from its sending until a downloaded VehiclePositions holds it, or a later one."""

    def __init__(self, port: int, unseen: Mapping[str, deque[float]]) -> None:
        super().__init__(port)
        self.vehicles = 0
        self.waits_ds: Counter[int] = Counter()  # fixes, by tenths of a second
        self._unseen = unseen

    def run(self) -> None:
        etag = ""
        while not self.stopping.wait(POLL_S):
            status, etag, body = self.fetch("vehicle_positions", etag, "identity")
            if status == HTTPStatus.OK:
                self._note(FeedMessage.FromString(body), time.time())

    def _note(self, feed: FeedMessage, now: float) -> None:
        for entity in feed.entity:
            sent = self._unseen.get(entity.vehicle.vehicle.id)
            while sent and int(sent[0]) <= entity.vehicle.timestamp:
                self.waits_ds[round(10 * (now - sent.popleft()))] += 1
        self.vehicles = len(feed.entity)

    def percentile_s(self, share: float) -> float | None:
        """A percentile of the time from fix to feed; None if it falls among the fixes that never showed."""
        rank = share * (self.waits_ds.total() + sum(map(len, self._unseen.values())))
        for wait_ds, fixes in sorted(self.waits_ds.items()):
            if (rank := rank - fixes) <= 0:
                return wait_ds / 10
        return None


class Crowd(Reader):
    """Apps that each ask for one feed once a second, with gzip and the ETag that they last had."""

    def __init__(self, port: int, apps: int) -> None:
        super().__init__(port)
        self.statuses: Counter[int] = Counter()
        self._apps = apps

    def run(self) -> None:
        etags, began = [""] * self._apps, time.monotonic()
        for count in itertools.count():
            if self.stopping.wait(max(began + count / self._apps - time.monotonic(), 0)):
                return
            app = count % self._apps
            status, etags[app], _ = self.fetch(
                files.REALTIME_FEEDS[app % len(files.REALTIME_FEEDS)], etags[app], "gzip"
            )
            self.statuses[status] += 1


def crowds(port: int, apps: int) -> list[Crowd]:
    """Share the simulated apps among a few connections."""
    return [Crowd(port, share) for index in range(CONNECTIONS) if (share := len(range(index, apps, CONNECTIONS)))]
