import pytest
from google.protobuf.json_format import ParseDict
from google.transit.gtfs_realtime_pb2 import FeedMessage

from feed.publishing import files
from feed.schedule.importer import import_gtfs
from tests.town import MONDAY, Town, at


class Site:
    """The public pages at 08:00 on a Monday, over feeds that the test writes. Trip `t` leaves A for D at 07:58."""

    def __init__(self, client, folder, time_machine):
        self.client, self.folder, self.time_machine = client, folder, time_machine
        self.set_clock("08:00")
        self.town = Town().trip("t", "A 07:58, B 08:05, C 08:10, D 08:15")

    def set_clock(self, clock):
        self.now = at(clock)
        self.time_machine.move_to(self.now, tick=False)

    def open(self):
        import_gtfs(self.town.zip(self.folder / "gtfs.zip"))
        for feed in files.REALTIME_FEEDS:
            self.publish(feed, age_s=1)
        return self

    def publish(self, feed, *entities, age_s=0):
        field = {"vehicle_positions": "vehicle", "trip_updates": "trip_update", "alerts": "alert"}[feed]
        content = {"entity": [{"id": str(number), field: each} for number, each in enumerate(entities)]}
        message = ParseDict(content | {"header": {"gtfs_realtime_version": "2.0"}}, FeedMessage())
        files.publish(files.realtime(feed), message.SerializeToString(), self.now - age_s)

    def trip(self, trip_id="t", start_time="07:58:00", **fields):
        return {"trip_id": trip_id, "start_date": MONDAY, "start_time": start_time, "route_id": "R", **fields}

    def update(self, stops, age_s=0, **trip):
        """`stops` gives a time, or SKIPPED, by stop sequence."""
        updates = [
            {"stop_sequence": sequence}
            | ({"schedule_relationship": what} if what.isupper() else {"departure": {"time": int(at(what))}})
            for sequence, what in stops.items()
        ]
        self.publish("trip_updates", {"trip": self.trip(**trip), "stop_time_update": updates}, age_s=age_s)

    def alert(self, header, *selectors, **fields):
        return {"header_text": {"translation": [{"text": header}]}, "informed_entity": list(selectors), **fields}

    def stop(self, stop_id, **options):
        return self.client.get(f"/stops/{stop_id}.json", **options).json()

    def today(self, stop_id):
        """Monday's departures, each as its time and its status."""
        rows = self.stop(stop_id)["departures"]
        return [f"{row['time'][11:16]} {row['status']}" for row in rows if row["time"].startswith("2027-01-04")]


@pytest.fixture
def site(db, client, tmp_path, time_machine):
    return Site(client, tmp_path, time_machine)
