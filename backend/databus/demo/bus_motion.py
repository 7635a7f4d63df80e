"""Where a block's bus is at any moment. It keeps no state, so a restarted demo carries on where it was."""

import math
import random
from typing import NamedTuple

import numpy as np

from feed.plan.instance import TripInstance
from feed.plan.plan import Plan

DWELL_S = 12
LINGER_S = 20  # at the last stop, before the driver takes the next trip
LATENESS_S = (-20, 110)  # by the end of a trip; the layover makes it up
GPS_ERROR_M = 3


class BusState(NamedTuple):
    instance: TripInstance
    position: dict[str, float]
    occupancy: dict[str, float]


def drive(plan: Plan, block_id: str, now: float) -> BusState:
    nearby = (each for each in plan.instances_between(now - 600, now + 600) if each.trip.block_id == block_id)
    instance = next(each for each in nearby if now < each.ends_at + _lateness_s(each) + LINGER_S)
    line = instance.trip.pattern.course.line
    offset_m = _offset_m(instance, now)
    latitude, longitude = line.place_at(offset_m + random.Random(f"{block_id} {now}").gauss(0, GPS_ERROR_M))
    position = {
        "latitude": round(latitude, 6),
        "longitude": round(longitude, 6),
        "bearing": round(line.headings[line.offsets_m[1:-1].searchsorted(offset_m)]) % 360,
        "speed": round(_offset_m(instance, now + 1) - offset_m, 1),
        "timestamp": int(now),
    }
    fullest = random.Random(f"riders {instance.key}").uniform(30, 100)
    occupancy = 5 + (fullest - 5) * math.sin(math.pi * offset_m / line.length_m)
    return BusState(instance, position, {"occupancy_percentage": round(occupancy)})


def _lateness_s(instance: TripInstance) -> float:
    return random.Random(f"traffic {instance.key}").uniform(*LATENESS_S)


def _offset_m(instance: TripInstance, now: float) -> float:
    """It leaves on time, loses time evenly along the way, and stands for a moment at each stop."""
    departures = instance.departures + np.linspace(0, _lateness_s(instance), len(instance.departures))
    moments = np.column_stack([departures - DWELL_S, departures]).ravel()
    return float(np.interp(now, moments, instance.trip.pattern.course.stop_offsets_m.repeat(2)))
