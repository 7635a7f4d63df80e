"""A block that is broken: after a trip that is cancelled or cut short, nobody knows where its vehicle will be."""

from collections.abc import Callable, Iterable, Iterator

from feed.timetable.trips import TripInstance
from schedule_engine.prediction.values import TripPrediction


def withdraw_after_breaks(
    predictions: Iterable[TripPrediction], is_break: Callable[[TripInstance], bool]
) -> Iterator[TripPrediction]:
    """Each trip must come after the one that its times were carried on from, as the predictor gives them."""
    broken = set()
    for prediction in predictions:
        instance, run = prediction.instance, prediction.vehicle.run if prediction.vehicle else None
        chain = run.vehicle_id if run else (instance.trip.block_id, instance.key.start_date)
        if chain not in broken:
            yield prediction
            if is_break(instance):
                broken.add(chain)
