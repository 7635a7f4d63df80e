"""The HTTP client for a source, with limits of time and size. No error repeats the address, which may hold a key."""

import json
import socket
import threading
import time
from base64 import b64encode
from collections.abc import Callable, Sized
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from http.client import responses
from typing import Any
from urllib.parse import parse_qsl, unquote_plus, urljoin, urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import HTTPError

from feed.timetable.clock import DAY_S
from realtime_engine.sources.models import Login, Source
from realtime_engine.telemetry.parser import number

MAX_ANSWER_MB = 10
MAX_RECORDS = 20_000
MAX_REDIRECTS = 5
MAX_RETRY_AFTER_S = DAY_S
BLOCK_BYTES = 64 * 1024
SHORTEST_KEY = 8

TOO_SLOW = "The source took too long to answer."


class SourceError(Exception):
    """A source gave no usable answer. The message says why, and holds no credential."""

    def __init__(self, message: str, retry_after_s: float = 0) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s


class SourceClient(requests.Session):
    """Cuts its sockets at a deadline. Their own time-out starts again with each byte, so a drip would outlast it."""

    def __init__(self, source: Source, duration_s: float) -> None:
        super().__init__()
        self._source, self._ends_at = source, time.monotonic() + duration_s
        self._timers: list[threading.Timer] = []
        for scheme in ("http://", "https://"):
            self.mount(scheme, _WatchedAdapter(self._cut_when_due))

    def fetch_json(self, url: str) -> object:
        body = self.fetch(url, "application/json")
        try:
            return json.loads(body)
        except (ValueError, RecursionError):
            is_page = body.lstrip().startswith(b"<")
            raise SourceError(f"The answer is {'a web page or XML, ' if is_page else ''}not JSON.") from None

    def fetch(self, url: str, accept: str) -> bytes:
        try:
            for _ in range(MAX_REDIRECTS + 1):
                with self._request(url, accept) as response:
                    if not response.is_redirect:
                        return self._body(response)
                    url = self._redirected(url, response.headers["Location"])
        except (OSError, HTTPError, ValueError) as error:
            raise SourceError(_cause(error) if self._left_s > 0 else TOO_SLOW) from None
        raise SourceError(f"The source redirected more than {MAX_REDIRECTS} times.")

    def get_redirect_target(self, resp: requests.Response) -> None:
        """Leave redirects to `fetch`, since requests would read the body of each, whatever its size."""

    def close(self) -> None:
        for timer in self._timers:
            timer.cancel()
        super().close()

    @property
    def _left_s(self) -> float:
        return self._ends_at - time.monotonic()

    def _cut_when_due(self, connected: socket.socket) -> None:
        self._timers.append(timer := threading.Timer(self._left_s, _cut, [connected]))
        timer.start()

    def _request(self, url: str, accept: str) -> requests.Response:
        source = self._source
        headers: dict[str, str | bytes] = {"User-Agent": "Databus", "Accept": accept, "Accept-Encoding": "gzip"}
        if not self._is_elsewhere(url):
            if source.login == Login.BASIC:
                headers["Authorization"] = b"Basic " + b64encode(f"{source.login_name}:{source.secret}".encode())
            elif source.login == Login.BEARER:
                headers["Authorization"] = f"Bearer {source.secret}".encode()
            elif source.login == Login.HEADER:
                headers[source.login_name] = source.secret.encode()
        return self.get(url, headers=headers, stream=True, allow_redirects=False, timeout=self._left_s)

    def _is_elsewhere(self, url: str) -> bool:
        return bool(self.should_strip_auth(self._source.url, url))  # type: ignore[no-untyped-call]

    def _redirected(self, url: str, location: str) -> str:
        target = urljoin(url, location)
        if self._is_elsewhere(target) and any(key in unquote_plus(target) for key in possible_keys(self._source)):
            raise SourceError("The source redirects to another server, which would get its key. Enter the new address.")
        return target

    def _body(self, response: requests.Response) -> bytes:
        if (status := response.status_code) != 200:
            advice = " Check its login." if status in (401, 403) else ""
            answer = f"{status} {responses.get(status, '')}".strip()
            raise SourceError(f"The source answered {answer}.{advice}", _retry_after_s(response))
        body = bytearray()
        for block in response.iter_content(BLOCK_BYTES):
            body += block
            if len(body) > MAX_ANSWER_MB * 2**20:
                raise SourceError(f"The answer is larger than {MAX_ANSWER_MB} MB.")
        if self._left_s <= 0:  # a body of no stated length seems whole when its socket is cut
            raise SourceError(TOO_SLOW)
        return bytes(body)


class _WatchedAdapter(HTTPAdapter):
    def __init__(self, on_connect: Callable[[socket.socket], None]) -> None:
        super().__init__()
        self._on_connect = on_connect

    def get_connection_with_tls_context(self, *args: Any, **kwargs: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*args, **kwargs)
        on_connect = self._on_connect

        class Connection(type(pool).ConnectionCls):  # type: ignore[misc]
            def connect(self) -> None:
                super().connect()
                on_connect(self.sock)

        pool.ConnectionCls = Connection
        return pool


def check_count(records: Sized) -> None:
    if len(records) > MAX_RECORDS:
        raise SourceError(f"The answer has more than {MAX_RECORDS:,} records.")


def possible_keys(source: Source) -> list[str]:
    """List the source's secret, and every part of its address that could be one."""
    parts = urlsplit(source.url)
    in_query = [value for _, value in parse_qsl(parts.query)]
    in_path = [step for step in unquote_plus(parts.path).split("/") if any(map(str.isdigit, step))]
    long_enough = [text for text in in_query + in_path if len(text) >= SHORTEST_KEY]
    return [key for key in (source.secret, unquote_plus(parts.password or ""), *long_enough) if key]


def _cut(connected: socket.socket) -> None:
    with suppress(OSError):  # closed already
        socket.socket.shutdown(connected, socket.SHUT_RDWR)  # beneath TLS, whose state belongs to the reading thread


def _retry_after_s(response: requests.Response) -> float:
    given = response.headers.get("Retry-After", "")
    wait_s = number(given) or 0
    if (date := parsedate_tz(given)) and date[0] < 10_000:
        wait_s = mktime_tz(date) - time.time()
    return min(max(wait_s, 0), MAX_RETRY_AFTER_S)


def _cause(error: Exception) -> str:
    if isinstance(error, requests.exceptions.SSLError):
        return "No secure connection could be made. The source's certificate may be out of date."
    if isinstance(error, requests.ConnectionError):
        return "The source could not be reached."
    if isinstance(error, ValueError):
        return "The address, or one that it redirects to, is not a valid http or https address."
    return "The answer broke off, or was garbled."
