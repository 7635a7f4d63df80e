"""The web server's pool, through its own handler. `make test-postgres` runs these."""

import asyncio
from contextlib import ExitStack, suppress

import psycopg
import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.http import JsonResponse, StreamingHttpResponse
from django.urls import include, path

from databus.postgresql import POOL_SIZE
from databus.postgresql.base import DatabaseWrapper
from databus.postgresql.handler import PoolingHandler

pytestmark = pytest.mark.skipif(connection.vendor != "postgresql", reason="only PostgreSQL has a pool")

MORE_THAN_THE_POOL = POOL_SIZE + 5


async def failing_export():
    yield str(await User.objects.acount())
    raise OSError


def slow_page(request):
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_sleep(0.5)")
    return JsonResponse({})


urlpatterns = [
    path("slow", slow_page),
    path("count", lambda request: JsonResponse({"users": User.objects.count()})),
    path("export", lambda request: StreamingHttpResponse(failing_export())),
    path("feed/", include("feed.publishing.urls")),
]


@pytest.fixture
def get(transactional_db, settings):
    settings.ROOT_URLCONF = __name__
    handler = PoolingHandler()

    async def get(url, reading=lambda: asyncio.sleep(0)):
        incoming, sent = asyncio.Queue(), []
        incoming.put_nowait({"type": "http.request"})

        async def send(message):
            sent.append(message)
            if "status" in message:
                await reading()

        await handler({"type": "http", "method": "GET", "path": url, "server": ("localhost", 80)}, incoming.get, send)
        return sent[0]["status"]

    yield get
    DatabaseWrapper._connection_pools.pop("default").close()


def test_a_slow_reader_holds_no_connection(get):
    async def all_reading_at_once():
        everyone = asyncio.Barrier(MORE_THAN_THE_POOL)
        return await asyncio.gather(*(get("/count", everyone.wait) for _ in range(MORE_THAN_THE_POOL)))

    assert asyncio.run(all_reading_at_once()) == [200] * MORE_THAN_THE_POOL


def test_requests_wait_their_turn_on_a_server_that_has_room_for_only_part_of_the_pool(get):
    async def burst():
        return await asyncio.gather(*(get("/slow") for _ in range(MORE_THAN_THE_POOL)))

    with ExitStack() as cleanup:
        others = []
        with suppress(psycopg.OperationalError):
            while len(others) < 1000:
                others.append(cleanup.enter_context(psycopg.connect(**connection.get_connection_params())))
        for other in others[:3]:
            other.close()
        assert asyncio.run(burst()) == [200] * MORE_THAN_THE_POOL


def test_an_export_that_fails_half_way_gives_its_connection_back(get):
    for _ in range(MORE_THAN_THE_POOL):
        with suppress(OSError):
            asyncio.run(get("/export"))
    assert asyncio.run(get("/count")) == 200


def test_a_pooled_connection_that_the_server_has_closed_is_never_lent(get):
    assert asyncio.run(get("/count")) == 200
    with psycopg.connect(**connection.get_connection_params()) as other:
        ended = other.execute(
            "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity"
            " WHERE datname = current_database() AND pid NOT IN (pg_backend_pid(), %s)",
            [connection.connection.info.backend_pid if connection.connection else 0],
        )
        assert ended.rowcount
    assert asyncio.run(get("/count")) == 200
