"""What prediction gives for one trip."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from feed.plan.instance import TripInstance
from schedule_engine.prediction.sightings import VehicleOnRun

Integers = NDArray[np.int64]
NO_STOPS: Integers = np.empty((0, 4), np.int64)


class TripPrediction(Struct, frozen=True, eq=False):
    """One trip's times. With no vehicle and no times, it carries only a service change."""

    instance: TripInstance
    vehicle: VehicleOnRun | None = None  # on this trip, or on an earlier one of its block
    measured_at: float | None = None
    times: Integers = NO_STOPS  # a row per stop, in order: its index, arrival, departure and uncertainty
    skipped: frozenset[int] = frozenset()  # those of the instance's skipped stops that are still to be announced
