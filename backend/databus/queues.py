"""The task queues. Each worker consumes the one that its command names, and the broadcast."""

from kombu import Exchange, Queue
from kombu.common import Broadcast

WORK = ("realtime_engine", "schedule_engine")
BROADCAST = "broadcast"
BROADCAST_EXCHANGE = Exchange("databus.broadcast", type="fanout")

ALL = (
    *(Queue(name, Exchange(name), name) for name in WORK),
    Broadcast(BROADCAST, exchange=BROADCAST_EXCHANGE),
)
