"""The core's interface to the runs, which are in SQL in the live system and in memory in a replay."""

from collections.abc import Collection, Mapping
from typing import Protocol

from feed.plan.instance import TripInstance
from feed.timetable.trips import TripKey
from realtime_engine.assignment.state import VehicleState
from realtime_engine.tracking.lifecycle import Event, OpenRun, Origin


class RunStore(Protocol):
    def run_of(self, vehicle_id: str) -> OpenRun | None:
        """The vehicle's open run."""

    def holders_of(self, keys: Collection[TripKey]) -> Mapping[TripKey, OpenRun]:
        """The open runs on any of these instances, in one look-up."""

    def over_among(self, keys: Collection[TripKey]) -> set[TripKey]:
        """Those of the instances that some run has finished or a person has ended, in one look-up."""

    def tracks_of(self, vehicle_ids: Collection[str]) -> Mapping[str, VehicleState]:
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
