"""The runs in SQL, as the core reads and moves them during one batch."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager

from django.db import transaction
from django.db.models import Q

from feed.plan.instance import TripInstance
from feed.timetable.trips import TripKey
from realtime_engine import redis_client
from realtime_engine.assignment.state import VehicleState
from realtime_engine.fleet import tracks
from realtime_engine.runs import transitions
from realtime_engine.runs.models import Run
from realtime_engine.runs.transitions import CONFIRM
from realtime_engine.tracking.lifecycle import OPEN, OVER, Event, OpenRun, Origin, next_state

IS_OVER = Q(state__in=OVER) | Q(transitions__event=Event.CANCEL)


class SqlRunStore:
    """The batch's own runs are read once. The core asks about others only when it is about to open or end a run."""

    def __init__(self, vehicle_ids: Collection[str]) -> None:
        self.has_ended_a_run = False
        self._ending = ExitStack()
        self._by_vehicle = {
            run.vehicle_id: run for run in Run.objects.open().filter(vehicle__in=vehicle_ids).for_core()
        }

    @contextmanager
    def step(self) -> Iterator[None]:
        """If a run ends in this block, that and the rest of the block are one transaction.

        A run's last fixes must be stored with its end, since a batch that is done again no longer finds it open.
        """
        self.has_ended_a_run = False
        with self._ending:
            yield

    def run_of(self, vehicle_id: str) -> OpenRun | None:
        return self._by_vehicle.get(vehicle_id)

    def holders_of(self, keys: Collection[TripKey]) -> Mapping[TripKey, OpenRun]:
        return {run.key: run for run in Run.objects.on(*keys).open().for_core() if run.key in keys}

    def over_among(self, keys: Collection[TripKey]) -> set[TripKey]:
        rows = Run.objects.on(*keys).filter(IS_OVER).order_by().values_list(*TripKey._fields)
        return {TripKey(*row) for row in rows}.intersection(keys)

    def tracks_of(self, vehicle_ids: Collection[str]) -> Mapping[str, VehicleState]:
        return tracks.load(redis_client.shared(), vehicle_ids)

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
        last = Run.objects.filter(vehicle=vehicle_id, whole_block=True).first() if whole_block else None
        operator = last.operator if last else None
        run = transitions.create(
            vehicle_id, instance, origin, CONFIRM, now, reason=reason, operator=operator, whole_block=whole_block
        )
        return self._note(run)

    def move(self, run: OpenRun, event: Event, now: float) -> OpenRun | None:
        if next_state(run.state, event) not in OPEN and not self.has_ended_a_run:
            self._ending.enter_context(transaction.atomic())
            self.has_ended_a_run = True
        if moved := self._note(transitions.move(run, event, now)):
            return moved
        self._note(Run.objects.get(id=run.id).for_core())
        return None

    def _note(self, run: OpenRun | None) -> OpenRun | None:
        if run and run.state in OPEN:
            self._by_vehicle[run.vehicle_id] = run
        elif run and (known := self._by_vehicle.get(run.vehicle_id)) and known.id == run.id:
            del self._by_vehicle[run.vehicle_id]
        return run
