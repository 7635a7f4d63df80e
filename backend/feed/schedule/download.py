"""Fetch a schedule from an address, which may hold credentials that no message repeats."""

import time
from http.client import responses
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import urlsplit

import requests
import urllib3

from feed.gtfs import archive
from feed.gtfs.errors import GtfsError

SILENCE_S = 30
LONGEST_DOWNLOAD_S = 900


class Validators(NamedTuple):
    """HTTP cache validators, with which a server can answer that nothing has changed."""

    etag: str = ""
    last_modified: str = ""


def is_url(text: str) -> bool:
    return "://" in text


def without_secrets(url: str) -> str:
    """Reduce a URL to its host and the zip's name, since a key may be in its login, path or query."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return "the address"
    if "@" in parts.path + parts.query + parts.fragment and ":" in parts.netloc:
        return "the address"  # a password that holds / ? or # is read as the host's port
    path = PurePosixPath(parts.path)
    name = path.name if path.suffix.lower() == ".zip" else ""
    hidden = "…/" if len(path.parts) > 1 + bool(name) else ""
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}/{hidden}{name}"


def download(url: str, target: Path, known: Validators) -> Validators | None:
    """Download to `target` and give the new validators; None if the server says that nothing has changed."""
    conditions = {"If-None-Match": known.etag, "If-Modified-Since": known.last_modified}
    headers = {"User-Agent": "Databus", **{name: value for name, value in conditions.items() if value}}
    try:
        with requests.get(url, headers=headers, stream=True, timeout=SILENCE_S) as response:
            if response.status_code == 304 and any(known):
                return None
            if response.status_code != 200:
                raise _failure(
                    url, f"the server answered {response.status_code} {responses.get(response.status_code, '')}"
                )
            _save(url, response, target)
            return Validators(response.headers.get("ETag", ""), response.headers.get("Last-Modified", ""))
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        raise _failure(url, _cause(error)) from None  # the error's own text holds the whole address


def _save(url: str, response: requests.Response, target: Path) -> None:
    length, deadline = response.headers.get("Content-Length", ""), time.monotonic() + LONGEST_DOWNLOAD_S
    if length.isdecimal() and int(length) > archive.MOST_ZIP_BYTES:
        raise archive.too_large()
    with target.open("wb") as file:
        # read1 returns what has come, so a server that trickles cannot outlast the deadline.
        while block := response.raw.read1(archive.BLOCK_BYTES, decode_content=True):
            file.write(block)
            if file.tell() > archive.MOST_ZIP_BYTES:
                raise archive.too_large()
            if time.monotonic() > deadline:
                raise _failure(url, f"it took more than {LONGEST_DOWNLOAD_S // 60} minutes")


def _cause(error: Exception) -> str:
    if isinstance(error, requests.exceptions.SSLError):
        return "the server's certificate could not be verified"
    if isinstance(error, requests.Timeout | urllib3.exceptions.TimeoutError):
        return f"the server was silent for {SILENCE_S} s"
    if isinstance(error, requests.TooManyRedirects):
        return "it redirects without end"
    if isinstance(error, requests.ConnectionError):
        return "the server could not be reached"
    return "it is not a valid http or https address" if isinstance(error, ValueError) else "the transfer broke off"


def _failure(url: str, cause: str) -> GtfsError:
    return GtfsError(f"Could not download {without_secrets(url)}: {cause.strip()}.")
