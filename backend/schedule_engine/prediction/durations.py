"""How long something takes, learnt at three ranges: always, at this time on such a day, and just now."""

import math
from array import array
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from msgspec import Struct, field

KINDS_OF_DAY = (0, 0, 0, 0, 0, 1, 2)  # by weekday: working day, Saturday, Sunday
SLOTS = 24 * len(set(KINDS_OF_DAY))
DAY_TURNS_S = 3 * 3600  # the small hours belong to the day before

# Each range leans on the one before it, which counts for this many observations.
PRIOR_WEIGHT = 2.0
USUAL_WEIGHT = 8.0
SLOT_WEIGHT = 8.0
USUAL_MEMORY = 200  # observations
SLOT_MEMORY = 40
RECENT_FADES_S = 2700.0


class Moment(NamedTuple):
    at: float
    slot: int


class Blend(NamedTuple):
    """A shrinkage estimate. It leans on a prior, which may differ from trip to trip."""

    learnt: float
    prior_share: float

    def given(self, prior: float) -> float:
        return self.learnt + self.prior_share * prior

    def adding(self, total: float, weight: float, own_weight: float) -> "Blend":
        share = own_weight / (own_weight + weight)
        return Blend(share * self.learnt + total / (own_weight + weight), share * self.prior_share)


ONLY_PRIOR = Blend(0.0, 1.0)


def moment_of(at: float, zone: ZoneInfo) -> Moment:
    return Moment(at, _slot(int(at // 900), zone))


@lru_cache(maxsize=1024)
def _slot(quarter: int, zone: ZoneInfo) -> int:
    local = datetime.fromtimestamp(quarter * 900 - DAY_TURNS_S, zone)
    return 24 * KINDS_OF_DAY[local.weekday()] + local.hour


class PerSlot(array):  # type: ignore[type-arg]
    """A number for each slot, in an eighth of the memory that a list takes."""


def per_slot(numbers: Iterable[float] = (0.0,) * SLOTS) -> PerSlot:
    return PerSlot("f", numbers)


class Durations(Struct):
    count: float = 0.0
    total_s: float = 0.0
    slot_counts: PerSlot = field(default_factory=per_slot)
    slot_totals_s: PerSlot = field(default_factory=per_slot)
    recent_count: float = 0.0
    recent_total_s: float = 0.0
    recent_at: float = 0.0

    def add(self, seconds: float, moment: Moment, weight: float = 1.0) -> None:
        kept = 1 - weight / USUAL_MEMORY
        self.count, self.total_s = self.count * kept + weight, self.total_s * kept + weight * seconds
        kept, slot = 1 - weight / SLOT_MEMORY, moment.slot
        self.slot_counts[slot] = self.slot_counts[slot] * kept + weight
        self.slot_totals_s[slot] = self.slot_totals_s[slot] * kept + weight * seconds
        kept, weight = _faded(moment.at - self.recent_at), weight * _faded(self.recent_at - moment.at)
        self.recent_count = self.recent_count * kept + weight
        self.recent_total_s = self.recent_total_s * kept + weight * seconds
        self.recent_at = max(self.recent_at, moment.at)

    def estimate(self, moment: Moment) -> Blend:
        if not self.count:
            return ONLY_PRIOR
        counts, totals_s, slot = self.slot_counts, self.slot_totals_s, moment.slot
        before, after = max(slot - 1, slot - slot % 24), min(slot + 1, slot - slot % 24 + 23)
        count = counts[slot] + (counts[before] + counts[after]) / 2
        total_s = totals_s[slot] + (totals_s[before] + totals_s[after]) / 2
        fresh = _faded(abs(moment.at - self.recent_at))
        return (
            ONLY_PRIOR.adding(self.total_s, self.count, PRIOR_WEIGHT)
            .adding(total_s, count, USUAL_WEIGHT)
            .adding(fresh * self.recent_total_s, fresh * self.recent_count, SLOT_WEIGHT)
        )


def _faded(age_s: float) -> float:
    return math.exp(-max(age_s, 0) / RECENT_FADES_S)
