"""The states of a run, and the events that move it between them."""

from enum import StrEnum

from msgspec import Struct

from feed.timetable.trips import TripKey


class State(StrEnum):
    REQUESTED = "Requested"
    VALIDATED = "Validated"
    INITIALIZED = "Initialized"
    CONFIRMED = "Confirmed"
    TRACKING = "Tracking"
    IN_PROGRESS = "In Progress"
    NO_SIGNAL = "No Signal"
    COMPLETED = "Completed"
    INTERRUPTED = "Interrupted"
    SHORT_TURNED = "Short Turned"
    CANCELLED = "Cancelled"


class Event(StrEnum):
    VALIDATE = "validate_run"
    INITIALIZE = "initialize_run"
    REJECTED = "run_rejected"
    CONFIRMED = "run_confirmed_by_operator"
    TRACKING_STARTED = "run_tracking_started"
    STARTED = "run_started"
    TRACKING_LOST = "run_tracking_lost"
    TRACKING_RESTORED = "run_tracking_restored"
    TRACKING_EXPIRED = "run_tracking_expired"
    COMPLETED = "run_completed"
    INTERRUPTED = "run_interrupted"
    SHORT_TURNED = "run_short_turned"
    CANCEL = "cancel_run"
    REASSIGNED = "run_reassigned"
    ABANDONED = "run_abandoned"


UNCONFIRMED = frozenset({State.REQUESTED, State.VALIDATED, State.INITIALIZED})
WAITING = frozenset({State.CONFIRMED, State.TRACKING})
UNDER_WAY = frozenset({State.IN_PROGRESS, State.NO_SIGNAL})
OPEN = UNCONFIRMED | WAITING | UNDER_WAY
ENDED_SHORT = frozenset({State.INTERRUPTED, State.SHORT_TURNED})
OVER = ENDED_SHORT | {State.COMPLETED}  # the run's trip is then over too
TRACKED = UNDER_WAY | {State.TRACKING}

TRANSITIONS: dict[Event, tuple[frozenset[State], State]] = {
    Event.VALIDATE: (frozenset({State.REQUESTED}), State.VALIDATED),
    Event.INITIALIZE: (frozenset({State.VALIDATED}), State.INITIALIZED),
    Event.REJECTED: (UNCONFIRMED, State.CANCELLED),
    Event.CONFIRMED: (frozenset({State.INITIALIZED}), State.CONFIRMED),
    Event.TRACKING_STARTED: (frozenset({State.CONFIRMED}), State.TRACKING),
    Event.STARTED: (frozenset({State.TRACKING}), State.IN_PROGRESS),
    Event.TRACKING_LOST: (frozenset({State.IN_PROGRESS}), State.NO_SIGNAL),
    Event.TRACKING_RESTORED: (frozenset({State.NO_SIGNAL}), State.IN_PROGRESS),
    Event.TRACKING_EXPIRED: (OPEN - {State.IN_PROGRESS}, State.CANCELLED),
    Event.COMPLETED: (UNDER_WAY, State.COMPLETED),
    Event.INTERRUPTED: (UNDER_WAY, State.INTERRUPTED),
    Event.SHORT_TURNED: (UNDER_WAY, State.SHORT_TURNED),
    Event.CANCEL: (WAITING, State.CANCELLED),
    Event.REASSIGNED: (OPEN, State.CANCELLED),
    Event.ABANDONED: (frozenset({State.TRACKING, State.IN_PROGRESS}), State.CANCELLED),
}


def next_state(state: State, event: Event) -> State | None:
    """Where an event leads from a state, or None where it is forbidden."""
    sources, target = TRANSITIONS[event]
    return target if state in sources else None


class Origin(StrEnum):
    """Who put the vehicle on its trip."""

    PERSON = "person"
    REPORTED = "reported"  # the trip id came with a fix
    AUTOMATIC = "automatic"


class OpenRun(Struct, frozen=True):
    """A run as the core sees it."""

    id: int
    vehicle_id: str
    key: TripKey
    route_id: str
    state: State
    origin: Origin
    opened_at: float
    whole_block: bool = False  # a person chose the block, so its next trip follows this one


class EndedRun(Struct, frozen=True):
    """A run whose trip is over."""

    vehicle_id: str
    key: TripKey
    state: State
    at: float
