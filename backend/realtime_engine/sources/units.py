"""The units that trackers report in."""

from realtime_engine.telemetry.parser import number

MPS_IN = {"mps": 1.0, "kmh": 1 / 3.6, "mph": 0.44704, "knots": 1852 / 3600}
METRES_IN = {"m": 1.0, "km": 1000.0, "mi": 1609.344}


def scaled(given: object, factor: float) -> float | None:
    value = number(given)
    return None if value is None else value * factor
