"""How soon a connection counts as dead once the other end has gone silent.

A host that loses its power or its network closes nothing, and the kernel would wait up to two hours for it. Every
connection to PostgreSQL, Redis and RabbitMQ is therefore probed while idle, and dropped when no probe is answered.
The other kernel answers these probes, so a slow query is not mistaken for a dead server.
"""

import socket

IDLE_S = 5
INTERVAL_S = 2
PROBES = 5
# Shorter than a shard's lease, so that a worker that is cut off has lost its transaction before another takes over.
DEAD_AFTER_MS = (IDLE_S + INTERVAL_S * PROBES) * 1000

_BY_NAME = {
    "TCP_KEEPIDLE": IDLE_S,
    "TCP_KEEPALIVE": IDLE_S,  # as macOS names it
    "TCP_KEEPINTVL": INTERVAL_S,
    "TCP_KEEPCNT": PROBES,
    "TCP_USER_TIMEOUT": DEAD_AFTER_MS,  # for data that is never acknowledged, during which no probe is sent
}
SOCKET_OPTIONS: dict[int, int] = {
    getattr(socket, name): value for name, value in _BY_NAME.items() if hasattr(socket, name)
}
