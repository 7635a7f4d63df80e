"""For how long a change to a trip with no vehicle is in TripUpdates."""

from feed.timetable.clock import DAY_S
from feed.timetable.trips import TripKey
from schedule_engine.prediction.values import TripPrediction

LINGER_S = 1800  # after the timetable's time, since a rider may still be waiting for what looks like a late bus
CANCELLATIONS_AHEAD_DAYS = 7
CLOSURES_AHEAD_S = DAY_S

ByKey = dict[TripKey, TripPrediction]
