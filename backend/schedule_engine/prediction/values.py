"""What goes into a prediction, and what comes out."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from feed.plan.instance import TripInstance
from realtime_engine.tracking.fix import Occupancy
from realtime_engine.tracking.lifecycle import OpenRun
from realtime_engine.tracking.progress import Progress
from realtime_engine.tracking.track import Track

Integers = NDArray[np.int64]
NO_STOPS: Integers = np.empty((0, 4), np.int64)


class VehicleOnRun(Struct, frozen=True):
    """A vehicle that has a run."""

    run: OpenRun
    track: Track
    occupancy: Occupancy | None = None
    capacity: int | None = None
    label: str = ""


class Sighting(Struct, frozen=True):
    """A vehicle that the public may see."""

    vehicle: VehicleOnRun
    progress: Progress  # in terms of the active schedule
    instance: TripInstance | None  # None once the active schedule lacks the run's trip


class TripPrediction(Struct, frozen=True, eq=False):
    """One trip's times. With no vehicle and no times, it carries only a service change."""

    instance: TripInstance
    vehicle: VehicleOnRun | None = None  # on this trip, or on an earlier one of its block
    measured_at: float | None = None
    times: Integers = NO_STOPS  # a row per stop, in order: its index, arrival, departure and uncertainty
    skipped: frozenset[int] = frozenset()  # those of the instance's skipped stops that are still to be announced
