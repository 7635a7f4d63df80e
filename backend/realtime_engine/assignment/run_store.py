"""What the core needs from whoever keeps the runs: SQL in the live system, a dictionary in a replay."""

from collections.abc import Collection, Mapping
from typing import Protocol

from feed.timetable.trips import TripInstance, TripKey
from realtime_engine.tracking.lifecycle import Event, OpenRun, Origin
from realtime_engine.tracking.track import Track


class RunStore(Protocol):
    def run_of(self, vehicle_id: str) -> OpenRun | None:
        """The vehicle's open run."""

    def is_over(self, key: TripKey) -> bool:
        """Whether some run has completed this instance, or a person has ended it."""

    def holders_of(self, keys: Collection[TripKey]) -> Mapping[TripKey, OpenRun]:
        """The open runs on any of these instances, in one look-up."""

    def over_among(self, keys: Collection[TripKey]) -> set[TripKey]:
        """Those of the instances that are over or that a dispatcher has cancelled, in one look-up."""

    def tracks_of(self, vehicle_ids: Collection[str]) -> Mapping[str, Track]:
        """Other vehicles' tracks, which may be a moment old, or missing."""

    def open(
        self,
        vehicle_id: str,
        instance: TripInstance,
        origin: Origin,
        reason: str,
        now: float,
        *,
        whole_block: bool = False,
    ) -> OpenRun | None:
        """Open a run and confirm it. None if the vehicle or the instance has an open run: end that one first."""

    def move(self, run: OpenRun, event: Event, now: float) -> OpenRun | None:
        """Apply an event, and give the run in its new state. None if it is forbidden, or someone else came first."""
