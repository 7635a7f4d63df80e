"""The database backend for PostgreSQL, which notices dead connections and pools those of web requests."""

from contextvars import ContextVar

from databus import keepalive

POOL_SIZE = 10  # with the workers' and the probes', this fits a small hosted server that allows 22

# The options in DATABASE_URL are laid over these.
OPTIONS = {
    "connect_timeout": 5,
    "keepalives_idle": keepalive.IDLE_S,
    "keepalives_interval": keepalive.INTERVAL_S,
    "keepalives_count": keepalive.PROBES,
    "tcp_user_timeout": keepalive.DEAD_AFTER_MS,
    # The pool's own retries grow minutes apart, so it gives up at once, and the next request has it try again.
    "pool": {"min_size": 0, "max_size": POOL_SIZE, "timeout": 1, "reconnect_timeout": 0, "max_idle": 60},
}

# Only requests use the pool. Health probes stay out of it, so that a burst is not reported as an outage.
in_request = ContextVar("in_request", default=False)
