"""The PostgreSQL connection class. Django requires a backend's module to be called `base`."""

import time
from typing import Any

import psycopg
from django.db.backends.postgresql import base
from psycopg_pool import ConnectionPool, PoolTimeout

from databus import keepalive
from databus.postgresql import in_request

LONGEST_WAIT_S = 30  # for a turn, while every pooled connection is in use
# The server then ends the session of a client that has vanished, and so frees the rows that it had locked.
SERVER_KEEPALIVE = (
    f"SET tcp_keepalives_idle = {keepalive.IDLE_S}; SET tcp_keepalives_interval = {keepalive.INTERVAL_S};"
    f"SET tcp_keepalives_count = {keepalive.PROBES}; SET tcp_user_timeout = {keepalive.DEAD_AFTER_MS}"
)


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._pooled = in_request.get()  # each request has a thread of its own, and each thread one of these

    @property
    def pool(self) -> ConnectionPool | None:
        return super().pool if self._pooled else None  # type: ignore[misc]

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        """Wait for a turn while the pool is busy, but fail soon while the server is out of reach."""
        if (pool := self.pool) is None:
            return super().get_new_connection(conn_params)
        deadline, failures = time.monotonic() + LONGEST_WAIT_S, _failures(pool)
        while True:
            try:
                connection = super().get_new_connection(conn_params)
            except PoolTimeout:
                # A server that is merely full refuses too, while the connections that the pool has still work.
                unreachable = _failures(pool) > failures and pool.get_stats()["pool_size"] <= 1
                if unreachable or time.monotonic() > deadline:
                    raise
            else:
                if _answers(connection):
                    return connection
                pool.putconn(connection)  # the pool's own check would pause longer after each dead one

    def _configure_connection(self, connection: psycopg.Connection[Any]) -> bool:
        connection.execute(SERVER_KEEPALIVE)
        super()._configure_connection(connection)  # type: ignore[misc]
        return True  # there is something to commit


def _failures(pool: ConnectionPool) -> int:
    return pool.get_stats().get("connections_errors", 0)


def _answers(connection: psycopg.Connection[Any]) -> bool:
    try:
        ConnectionPool.check_connection(connection)
    except psycopg.Error:
        return False
    return True
