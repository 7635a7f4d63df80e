"""A limit on each vehicle's rate, so that one that floods cannot starve the rest."""

import threading
from collections import OrderedDict

from msgspec import Struct

from realtime_engine.tracking.fix import Reading

MIN_SPACING_S = 0.5
BURST = 300
REFILL_PER_S = 10
VEHICLES_REMEMBERED = 200_000


class _Allowance(Struct):
    left: float
    at: float
    newest: float


class FloodGuard:
    """A token bucket for each vehicle, which threads may share. Well spaced timestamps pass free, as in a backlog."""

    def __init__(self) -> None:
        self._allowances: OrderedDict[tuple[str, type], _Allowance] = OrderedDict()
        self._lock = threading.Lock()

    def reset(self) -> None:
        with self._lock:
            self._allowances.clear()

    def admits(self, reading: Reading, now: float) -> bool:
        key = reading.vehicle_id, type(reading)
        with self._lock:
            if (allowance := self._allowances.get(key)) is None:
                allowance = self._allowances[key] = _Allowance(BURST, now, 0)
                if len(self._allowances) > VEHICLES_REMEMBERED:
                    self._allowances.popitem(last=False)
            if reading.timestamp >= allowance.newest + MIN_SPACING_S:
                allowance.newest = reading.timestamp
                return True
            allowance.left = min(allowance.left + (now - allowance.at) * REFILL_PER_S, BURST)
            allowance.at = now
            if allowance.left < 1:
                return False
            allowance.left -= 1
            return True
