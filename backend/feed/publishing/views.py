"""The feed URLs. They need no database and no Redis, so they go on serving when those are down."""

import asyncio
import gzip
import hashlib
import os
import re
import threading
from collections import defaultdict
from collections.abc import AsyncIterator
from dataclasses import dataclass
from io import BufferedReader

from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseNotAllowed, StreamingHttpResponse
from django.utils.cache import get_conditional_response
from django.utils.http import http_date
from django.views.decorators.csrf import csrf_exempt

from feed.publishing import files

CONTENT_TYPES = {"pb": "application/x-protobuf", "json": "application/json", "zip": "application/zip"}
METHODS = ("GET", "HEAD", "OPTIONS")
CHUNK_BYTES = 1 << 20
GZIP_LEVEL = 3
OPEN_TO_ALL = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Headers": "*",
    "Access-Control-Expose-Headers": "ETag",
    "Cache-Control": "no-cache",
    "Vary": "Accept-Encoding",
    "X-Content-Type-Options": "nosniff",
}
_ACCEPTS_GZIP = re.compile(r"\bgzip\b(?!\s*;\s*q=0(?:\.0*)?\s*(?:,|$))")


@dataclass(frozen=True)
class ServedFile:
    """One version of a published file, hashed and compressed once however many ask for it."""

    identity: tuple[int, int, int]
    digest: str
    content: bytes | None  # None for a zip, which may be too large to hold


_cache: dict[tuple[str, bool], ServedFile] = {}
_locks: defaultdict[tuple[str, bool], threading.Lock] = defaultdict(threading.Lock)


def accepts_gzip(request: HttpRequest) -> bool:
    return bool(_ACCEPTS_GZIP.search(request.headers.get("Accept-Encoding", "")))


@csrf_exempt
async def download(request: HttpRequest, name: str) -> HttpResponseBase:
    if request.method not in METHODS:
        return HttpResponseNotAllowed(METHODS)
    if request.method == "OPTIONS":
        return HttpResponse(status=204, headers=OPEN_TO_ALL)
    try:
        file = files.path_of(name).open("rb")
    except FileNotFoundError:
        status = 503 if name.startswith("realtime/") else 404
        return HttpResponse(f"{name} is not published yet.\n", "text/plain", status, headers=OPEN_TO_ALL)
    form, stat = name.rpartition(".")[2], os.fstat(file.fileno())
    compressed = form != "zip" and accepts_gzip(request)
    if (served := _cached(file, compressed=compressed)) is None:
        served = await asyncio.to_thread(_load, file, compressed=compressed)
    etag = f'"{served.digest}"'
    headers = OPEN_TO_ALL | {"ETag": etag, "Last-Modified": http_date(stat.st_mtime)}
    if unchanged := get_conditional_response(request, etag, int(stat.st_mtime)):
        file.close()
        return HttpResponse(status=unchanged.status_code, headers=headers)
    headers["Content-Type"] = CONTENT_TYPES[form]
    if served.content is None:
        return StreamingHttpResponse(_chunks(file), headers=headers | {"Content-Length": str(stat.st_size)})
    file.close()
    headers["Content-Length"] = str(len(served.content))
    return HttpResponse(served.content, headers=headers | ({"Content-Encoding": "gzip"} if compressed else {}))


async def _chunks(file: BufferedReader) -> AsyncIterator[bytes]:
    with file:
        while chunk := await asyncio.to_thread(file.read, CHUNK_BYTES):
            yield chunk


def _cached(file: BufferedReader, *, compressed: bool) -> ServedFile | None:
    served = _cache.get((file.name, compressed))
    return served if served and served.identity == _identity(file) else None


def _load(file: BufferedReader, *, compressed: bool) -> ServedFile:
    with _locks[file.name, compressed]:
        if served := _cached(file, compressed=compressed):
            return served
        digest = hashlib.file_digest(file, "sha256").hexdigest()[:32]
        file.seek(0)
        content = None if file.name.endswith(".zip") else file.read()
        if compressed and content is not None:
            digest, content = f"{digest}-gzip", gzip.compress(content, GZIP_LEVEL, mtime=0)
        served = _cache[file.name, compressed] = ServedFile(_identity(file), digest, content)
        return served


def _identity(file: BufferedReader) -> tuple[int, int, int]:
    stat = os.fstat(file.fileno())
    return stat.st_ino, stat.st_mtime_ns, stat.st_size
