import json

import numpy as np
import pytest
from google.protobuf.json_format import MessageToDict
from google.transit.gtfs_realtime_pb2 import FeedMessage, TripDescriptor, TripUpdate
from msgspec.structs import replace

from realtime_engine.tracking.fix import Occupancy
from schedule_engine.encoding.json_form import as_json
from schedule_engine.encoding.trip_updates import TRIPS_AT_ONCE, trip_updates
from schedule_engine.encoding.vehicle_positions import vehicle_positions
from schedule_engine.prediction.predict import predict
from schedule_engine.prediction.sightings import sight
from tests.drive import Drive, high_street
from tests.town import MONDAY, at

NOW = int(at("08:01"))
Update = TripUpdate.StopTimeUpdate


def under_way(town=None):
    drive = Drive(town or high_street(direction_id=0))
    drive.go(("08:00", 0), ("08:01", 500), bearing=90.5, speed_mps=8.3, odometer_m=120_400.25)
    (sighting,) = sight(drive.vehicles(), drive.plan, NOW)
    (prediction,) = predict([sighting], drive.plan, drive.travel_times, NOW)
    return sighting, prediction


def cancelled(prediction):
    return replace(prediction, instance=replace(prediction.instance, cancelled=True))


def parsed(feed):
    return FeedMessage.FromString(feed.SerializeToString())


def test_a_trip_update_reads_back_as_it_was_predicted():
    _, prediction = under_way()

    feed = parsed(trip_updates([prediction], "v7", NOW))

    (entity,) = feed.entity
    named = {"trip_id": "T", "route_id": "R", "direction_id": 0, "start_date": MONDAY, "start_time": "08:00:00"}
    assert entity.trip_update.trip == TripDescriptor(**named, schedule_relationship="SCHEDULED")
    assert (feed.header.feed_version, entity.trip_update.vehicle.id, entity.trip_update.timestamp) == ("v7", "bus", NOW)
    assert list(entity.trip_update.stop_time_update) == [
        Update(
            stop_sequence=prediction.instance.trip.timing.sequences[index],
            stop_id=prediction.instance.trip.pattern.stops[index].id,
            schedule_relationship="SCHEDULED",
            arrival={"time": arrival, "uncertainty": uncertainty_s},
            departure={"time": departure, "uncertainty": uncertainty_s},
        )
        for index, arrival, departure, uncertainty_s in prediction.times.tolist()
    ]


def test_each_of_many_trips_keeps_its_own_times():
    _, prediction = under_way()
    one_second = np.array([0, 1, 1, 0])
    many = [replace(prediction, times=prediction.times + late * one_second) for late in range(TRIPS_AT_ONCE + 2)]

    told = [entity.trip_update.stop_time_update[0].arrival.time for entity in trip_updates(many, "", NOW).entity]

    assert told == [each.times[0, 1] for each in many]


def test_a_skipped_stop_has_no_times_and_a_canceled_trip_no_stops():
    _, prediction = under_way()
    changed = [replace(prediction, skipped=frozenset({2})), cancelled(prediction)]

    skipping, canceled = (entity.trip_update for entity in parsed(trip_updates(changed, "", NOW)).entity)

    assert [stop.stop_id for stop in skipping.stop_time_update] == ["B", "C", "D"]
    assert skipping.stop_time_update[1] == Update(stop_sequence=3, stop_id="C", schedule_relationship="SKIPPED")
    assert (canceled.trip.schedule_relationship, len(canceled.stop_time_update)) == (TripDescriptor.CANCELED, 0)


def test_a_loose_headway_leaves_out_what_it_cannot_skip_or_cancel():
    hours = {"start_time": "07:00:00", "end_time": "10:00:00"}
    _, prediction = under_way(high_street().add("frequencies", trip_id="T", headway_secs=300, **hours))
    changed = [replace(prediction, skipped=frozenset({2})), cancelled(prediction)]

    (entity,) = trip_updates(changed, "", NOW).entity

    assert [stop.stop_id for stop in entity.trip_update.stop_time_update] == ["B", "D"]


@pytest.mark.parametrize(
    ("occupancy", "capacity", "percentage", "status"),
    [
        (Occupancy("bus", NOW, percentage=0), None, 0, "EMPTY"),
        (Occupancy("bus", NOW, percentage=120), None, 120, "FULL"),
        (Occupancy("bus", NOW, count=30), 40, 75, "STANDING_ROOM_ONLY"),
        (Occupancy("bus", NOW, count=1), 300, 1, "MANY_SEATS_AVAILABLE"),
        (Occupancy("bus", NOW, count=30), None, None, None),
        (Occupancy("bus", NOW - 3600, percentage=50), None, None, None),
    ],
)
def test_occupancy_is_told_only_where_it_is_known(occupancy, capacity, percentage, status):
    sighting, _ = under_way()
    sighting = replace(sighting, vehicle=replace(sighting.vehicle, occupancy=occupancy, capacity=capacity))

    told = MessageToDict(vehicle_positions([sighting], "", NOW).entity[0].vehicle)

    assert (told.get("occupancyPercentage"), told.get("occupancyStatus")) == (percentage, status)


def test_a_vehicle_whose_trip_has_left_the_schedule_names_no_trip_or_stop():
    sighting, _ = under_way()

    told = vehicle_positions([replace(sighting, instance=None)], "", NOW).entity[0].vehicle

    assert {field.name for field, _ in told.ListFields()} == {"vehicle", "position", "timestamp"}


def test_the_json_is_protobufs_own():
    sighting, prediction = under_way()
    sighting = replace(sighting, vehicle=replace(sighting.vehicle, label='Línea "1"\n'))
    changes = [replace(prediction, skipped=frozenset({2})), cancelled(prediction)]
    unusual = trip_updates([prediction], "", NOW)
    unusual.entity[0].trip_update.stop_time_update[0].arrival.delay = -5
    unusual.entity[0].trip_update.stop_time_update[1].ClearField("departure")
    unusual.entity.add(id="a", alert={"header_text": {"translation": [{"text": "Desvío"}]}, "effect": "DETOUR"})

    for feed in (
        vehicle_positions([sighting], "v7", NOW),
        trip_updates([prediction, *changes], "v7", NOW),
        trip_updates([], "", NOW),
        unusual,
    ):
        assert json.loads(as_json(feed)) == MessageToDict(feed, preserving_proto_field_name=True)
