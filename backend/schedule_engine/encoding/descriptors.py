"""The header, and the descriptors of a trip and a vehicle, which the realtime feeds have in common."""

from google.transit.gtfs_realtime_pb2 import FeedHeader, FeedMessage, TripDescriptor, VehicleDescriptor

from feed.plan.instance import TripInstance
from schedule_engine.prediction.sightings import VehicleOnRun


def empty_feed(feed_version: str, now: float) -> FeedMessage:
    header = FeedHeader(
        gtfs_realtime_version="2.0",
        incrementality=FeedHeader.FULL_DATASET,
        timestamp=int(now),
        feed_version=feed_version or None,
    )
    return FeedMessage(header=header)


def describe_trip(descriptor: TripDescriptor, instance: TripInstance) -> None:
    trip = instance.trip
    descriptor.trip_id, descriptor.start_date, descriptor.start_time = instance.key
    descriptor.route_id = trip.route_id
    descriptor.schedule_relationship = getattr(TripDescriptor, instance.relationship)
    if trip.direction_id is not None:
        descriptor.direction_id = trip.direction_id


def describe_vehicle(descriptor: VehicleDescriptor, vehicle: VehicleOnRun) -> None:
    descriptor.id = vehicle.run.vehicle_id
    if vehicle.label:
        descriptor.label = vehicle.label
