import time

import pytest
from django.contrib.auth.models import User

from realtime_engine.runs.models import Run
from tests.town import place


@pytest.fixture
def driver(agency, client):
    client.force_login(User.objects.create_user("driver"))
    return client


def offered(driver, vehicle_id="7"):
    lists = driver.get("/driver/trips/", {"vehicle": vehicle_id, "route": "R"}).context
    return lists["earlier"] + lists["coming"]


def start(driver, trip):
    return driver.post(f"/driver/confirm/?{trip.query}", follow=True)


def report(driver, vehicle_id="7", *fixes):
    positions = [place(east_m)._asdict() | {"timestamp": time.time() - ago_s} for east_m, ago_s in fixes]
    return driver.post("/driver/positions/", {"vehicle_id": vehicle_id, "positions": positions}, "application/json")


def test_the_drivers_page_needs_a_login(db, client):
    assert client.get("/driver/").url == "/login/?next=/driver/"
    assert report(client).status_code == 401


def test_a_driver_runs_a_trip_and_is_offered_the_blocks_next(agency, driver):
    trip = offered(driver)[0]
    assert "Is this your trip?" in driver.get(f"/driver/confirm/?{trip.query}").text
    assert not Run.objects.exists()
    start(driver, trip)
    assert not list(start(driver, trip).context["messages"]), "a second tap is no error"

    backlog = [(1500 - 5 * ago_s, ago_s) for ago_s in range(200, -1, -20)]
    assert report(driver, "7", *backlog).json()["refused"] == []
    agency.process()
    run = Run.objects.get()
    assert (run.trip_id, run.operator.username, run.state) == ("out", "driver", "In Progress")
    assert run.positions.count() == len(backlog)

    page = driver.post(f"/driver/runs/{run.id}/", {"action": "finish"}, follow=True)
    assert report(driver).json()["run_id"] is None
    assert list(page.context["offers"]) == ["next"]
    start(driver, page.context["offers"]["next"])
    assert list(Run.objects.values_list("trip_id", "state")) == [("back", "Confirmed"), ("out", "Completed")]


def test_a_driver_can_neither_move_nor_end_anothers_bus(agency, driver):
    other = agency.start_run("8", "later")
    start(driver, offered(driver)[0])
    report(driver, "8", (0, 0))
    agency.process()
    assert driver.post(f"/driver/runs/{other.id}/", {"action": "abandon"}).status_code == 404
    assert set(Run.objects.values_list("state", flat=True)) == {"Confirmed"}


def test_a_trip_or_a_vehicle_that_is_taken_is_refused_with_the_reason(agency, driver):
    agency.start_run("8", "out")
    taken = offered(driver)[0]
    assert taken.taken_by == "8"
    assert "Another vehicle has that trip" in start(driver, taken).text
    assert "That vehicle is on another trip" in start(driver, offered(driver, "8")[-1]).text
    for query in ("vehicle=7&trip_id=out&start_date=20271399&start_time=x", "vehicle=9", ""):
        assert "no longer exists" in driver.post(f"/driver/confirm/?{query}", follow=True).text
    assert Run.objects.count() == 1


def test_a_run_that_a_dispatcher_opened_waits_for_the_drivers_word(agency, driver):
    run_id = agency.create_run(operator_id="driver").json()["run_id"]
    assert "Is this your trip?" in driver.get("/driver/").text
    assert "End the trip" in driver.post(f"/driver/runs/{run_id}/", {"action": "confirm"}, follow=True).text
    page = driver.post(f"/driver/runs/{run_id}/", {"action": "abandon"}, follow=True)
    assert (Run.objects.get().state, list(page.context["offers"])) == ("Cancelled", ["next", "again"])


def test_a_trip_on_a_headway_is_offered_once_and_starts_now(agency, driver):
    agency.add_trip("shuttle", "AB", 0)
    agency.town.add("frequencies", trip_id="shuttle", start_time="00:00:00", end_time="24:00:00", headway_secs=3600)
    agency.import_schedule()
    [shuttle] = [each for each in offered(driver) if each.departs is None]
    before = int(time.time())
    start(driver, shuttle)
    assert before <= agency.town.plan().instance(Run.objects.get().key).starts_at <= time.time()
