"""The runs of a replay, kept in memory."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

from msgspec import structs

from feed.plan.instance import TripInstance
from feed.timetable.trips import TripKey
from realtime_engine.assignment.state import VehicleState
from realtime_engine.tracking.lifecycle import OPEN, OVER, EndedRun, Event, OpenRun, Origin, State, next_state


class MemoryRunStore:
    def __init__(self) -> None:
        self.runs: dict[str, OpenRun] = {}  # the open ones, by vehicle
        self.tracks: dict[str, VehicleState] = defaultdict(VehicleState)  # kept by whoever follows the vehicles
        self.events: Counter[Event] = Counter()
        self.ended: list[EndedRun] = []  # those whose trips are over
        self._held: dict[TripKey, OpenRun] = {}
        self._over: set[TripKey] = set()

    def run_of(self, vehicle_id: str) -> OpenRun | None:
        return self.runs.get(vehicle_id)

    def holders_of(self, keys: Collection[TripKey]) -> Mapping[TripKey, OpenRun]:
        return {key: self._held[key] for key in keys if key in self._held}

    def over_among(self, keys: Collection[TripKey]) -> set[TripKey]:
        return self._over.intersection(keys)

    def tracks_of(self, vehicle_ids: Collection[str]) -> Mapping[str, VehicleState]:
        return {each: self.tracks[each] for each in vehicle_ids if each in self.tracks}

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
        route_id = instance.trip.route_id
        if vehicle_id in self.runs or instance.key in self._held:
            return None
        self.events[Event.CONFIRMED] += 1
        run_id = self.events[Event.CONFIRMED]
        run = OpenRun(run_id, vehicle_id, instance.key, route_id, State.CONFIRMED, origin, now, whole_block=whole_block)
        self.runs[vehicle_id] = self._held[run.key] = run
        return run

    def move(self, run: OpenRun, event: Event, now: float) -> OpenRun | None:
        if self.runs.get(run.vehicle_id) != run or (state := next_state(run.state, event)) is None:
            return None
        self.events[event] += 1
        run = structs.replace(run, state=state)
        if state in OPEN:
            self.runs[run.vehicle_id] = self._held[run.key] = run
        else:
            del self.runs[run.vehicle_id], self._held[run.key]
        if state in OVER:
            self.ended.append(EndedRun(run.vehicle_id, run.key, state, now))
        if state in OVER or event is Event.CANCEL:
            self._over.add(run.key)
        return run
