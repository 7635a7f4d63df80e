"""What automatic assignment remembers about a vehicle."""

from msgspec import Struct

from feed.timetable.geometry import Place
from feed.timetable.trips import TripKey
from realtime_engine.tracking.fix import Fix
from realtime_engine.tracking.track import Track


class Hypothesis(Struct, frozen=True, array_like=True):
    """A pattern that the vehicle may be serving, and the evidence for it, as natural logarithms of odds."""

    pattern: int  # its fingerprint
    from_m: float  # where the vehicle began to follow the line,
    to_m: float  # how far it has come,
    seen_at: float  # and when it was there
    timed_m: float  # where its punctuality was first taken,
    timed_at: float  # and when
    from_terminal: bool
    prior: float  # how usual it is to begin a trip in the way that it began this one
    doubt: float = 0.0  # raised by poor fits and past detours; it fades with distance
    astray: float = 0.0  # raised while it is off the line, and mostly forgiven when it comes back

    @property
    def followed_m(self) -> float:
        return self.to_m - self.from_m


class Chance(Struct, frozen=True, array_like=True):
    key: TripKey
    share: float  # a probability


class TripEnd(Struct, frozen=True, array_like=True):
    """The end of the vehicle's last trip, and what that says of its next."""

    at: float
    due_at: float
    route_id: str
    in_block: tuple[Chance, ...] = ()  # the next trip of its block, for each trip that it may have been
    in_turn: tuple[Chance, ...] = ()  # with no blocks, the route's next departure from there
    off_duty: float = 0.0  # the chance that its block is over


class Search(Struct, array_like=True):
    fix: Fix  # where the evidence was last weighed
    seen_at: float  # the last time that the vehicle was still there
    since: float  # when it began to report, or came back from a silence
    hypotheses: tuple[Hypothesis, ...] = ()
    chances: tuple[Chance, ...] = ()  # the trips that it is likeliest to be serving
    held: TripKey | None = None  # the trip that it was given, until it comes to the end of it
    claim: float = 0.0  # the chance of that trip by the vehicle's own fixes alone, which other vehicles defer to
    arrival: TripEnd | None = None
    loyalty: float = 0.8  # how often its next trip is on the same route
    berth: Place | None = None  # where it last stood for hours
    asked_at: float = 0.0  # when other vehicles' runs were last looked at


class VehicleState(Track, frozen=True, array_like=True):
    """Everything that is remembered about a vehicle between two fixes."""

    search: Search | None = None  # for its trip, if Databús is to find that
