import gzip

import pytest

from tests.town import place


def bus(site, **fields):
    position = place(500)._asdict() | {"bearing": 90}
    where = {"trip": site.trip(), "position": position, "current_stop_sequence": 2, "stop_id": "B"}
    return where | {"vehicle": {"id": "7", "label": "Seven"}} | fields


def test_with_no_schedule_the_page_says_what_to_do(site):
    assert "databus import_gtfs" in site.client.get("/").text
    assert site.client.get("/stops/").url == "/"
    assert site.client.get("/map/buses.json").status_code == 404


def test_a_bus_has_its_heading_delay_and_occupancy(site):
    site.open().update({2: "08:08", 3: "08:12", 4: "08:16"})
    site.publish("vehicle_positions", bus(site, occupancy_status="FULL"))
    [shown] = site.client.get("/map/buses.json").json()["buses"]
    assert shown.pop("place") == pytest.approx(place(500), abs=1e-5)
    assert shown == {
        "id": "7",
        "label": "Seven",
        "route_id": "R",
        "bearing": 90,
        "occupancy": "FULL",
        "headsign": "Stop D",
        "next_stop": "Stop B",
        "delay_s": 180,
    }


def test_buses_leave_the_map_when_their_feed_goes_stale(site):
    site.open().publish("vehicle_positions", bus(site))
    assert site.client.get("/map/buses.json").json()["buses"]
    site.set_clock("08:01:31")
    assert site.client.get("/map/buses.json").json()["buses"] == []
    page = site.client.get("/").text
    assert "Live positions are not available" in page
    assert "91 s ago" in page
    assert "http://testserver/feed/realtime/trip_updates.pb" in page


def test_a_route_is_drawn_once_in_its_colour(site):
    site.town.trip("back", "D 09:00, C 09:05, B 09:10").tables["routes.txt"][0]["route_color"] = "FFDD00"
    [route] = site.open().client.get("/map/network.json").json()["routes"]
    assert (route["fill"], route["text"], list(map(len, route["lines"]))) == ("#ffdd00", "#000000", [4])


def test_the_maps_data_is_compressed_and_not_sent_twice(site):
    plain = site.open().client.get("/map/network.json")
    packed = site.client.get("/map/network.json", headers={"Accept-Encoding": "gzip"})
    assert gzip.decompress(packed.content) == plain.content
    assert site.client.get("/map/network.json", headers={"If-None-Match": plain["ETag"]}).status_code == 304
