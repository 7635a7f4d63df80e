"""A dispatcher in a browser, and what riders then get."""

import time

import pytest
from playwright.sync_api import expect

from feed.plan.plan import Plan
from tests.dispatching import summary
from tests.harness import PATIENCE_S, all_day_town, wait_until

PATIENCE_MS = PATIENCE_S * 1000


@pytest.fixture
def desk(stack, page):
    """Logged in. What a test leaves in force is taken back, since the stack is shared."""
    page.set_default_timeout(PATIENCE_MS)
    page.goto(f"{stack.url}/login/?next=/dispatch/")
    page.fill("[name=username]", "tester")
    page.fill("[name=password]", stack.password)
    page.press("[name=password]", "Enter")
    page.wait_for_url("**/dispatch/")
    yield page
    for path in ("/api/cancellations/", "/api/alerts/"):
        for each in stack.get(path).json()["results"]:
            stack.request("DELETE", f"{path}{each['id']}/")
    wait_until(lambda: not stack.feed("alerts").entity, "the alerts leaving the feed")


def told(stack, instance):
    updates = (entity.trip_update for entity in stack.feed("trip_updates").entity)
    ours = (each for each in updates if (each.trip.trip_id, each.trip.start_date) == instance.key[:2])
    return next(map(summary, ours), None)


def test_the_admins_button_builds_the_alerts_feed(stack, desk):
    desk.goto(f"{stack.url}/admin/alerts/alert/")
    before = stack.feed("alerts").header.timestamp
    desk.get_by_role("button", name="Build alerts feed").click()
    expect(desk.locator(".messagelist")).to_contain_text("The alerts feed was built", timeout=PATIENCE_MS)
    assert stack.feed("alerts").header.timestamp > before


def test_an_alert_written_in_the_admin_reaches_the_feed_the_map_and_a_stop_page(stack, desk):
    header = "Board <b>opposite</b> the café"
    desk.get_by_role("link", name="Write an alert").click()
    desk.fill("[name=header]", header)
    desk.select_option("[name=effect]", "STOP_MOVED")
    desk.click("#entities-0 .field-stop_id .select2-selection")
    desk.fill(".select2-search__field", "stop b")
    desk.get_by_role("option", name="Stop B (B)").click()
    desk.click("[name=_save]")

    (entity,) = wait_until(lambda: stack.feed("alerts").entity, "the alert in the feed")
    assert (entity.alert.header_text.translation[0].text, entity.alert.informed_entity[0].stop_id) == (header, "B")
    for path in ("/", "/stops/B/"):
        desk.goto(stack.url + path)
        expect(desk.locator("#alerts")).to_contain_text(header, timeout=PATIENCE_MS)
    assert "opposite" not in stack.get("/stops/C/").text


def test_a_trip_cancelled_on_the_board_reaches_riders_and_is_undone_there(stack, desk):
    trip = stack.trip_due(300)
    desk.get_by_label("Vehicle, trip, block or destination").fill(trip.key.trip_id)
    desk.get_by_role("button", name="Filter").click()
    desk.click(f"#trips a[href*='trip_id={trip.key.trip_id}&start_date={trip.key.start_date}']")
    desk.get_by_label("Cancel this trip").check()
    desk.get_by_role("button", name="Tell riders").click()
    expect(desk.locator("#changes")).to_contain_text("is cancelled", timeout=PATIENCE_MS)

    wait_until(lambda: told(stack, trip) == "canceled" and stack.feed("alerts").entity, "the cancellation in the feeds")
    assert stack.validator_errors() == []
    desk.goto(f"{stack.url}/stops/A/")
    expect(desk.locator(".departure.canceled")).to_have_count(1, timeout=PATIENCE_MS)

    desk.goto(f"{stack.url}/dispatch/")
    desk.get_by_role("button", name="Undo").click()
    wait_until(lambda: not told(stack, trip) and not stack.feed("alerts").entity, "the undo in the feeds")


@pytest.mark.slow
def test_the_feeds_pass_the_validator_with_each_kind_of_change_in_force(new_stack):
    town = all_day_town().trip("first", "A 23:00, B 47:00", "K", block_id="1").trip("other", "C 23:00, D 47:00", "X")
    # The validator refuses a start time from 30:00:00 on, which GTFS allows.
    for trip_id, exact_times, end in (("loose", 0, "24:00:00"), ("exact", 1, "29:00:00")):
        town.trip(trip_id, "A 00:00, B 00:02, C 00:04, D 00:06", trip_id, shape_id="east")
        headway = {"start_time": "00:00:00", "end_time": end, "headway_secs": 3600, "exact_times": exact_times}
        town.add("frequencies", trip_id=trip_id, **headway)
    stack = new_stack().load(town)
    with stack.running():

        def change(path, **body):
            reply = stack.post(f"/api/{path}/", **body)
            assert reply.status_code == 201, reply.text

        def under_way(instance):
            bus = stack.new_vehicle()
            run_id, now = stack.start_run(bus.id, instance), int(time.time())
            for east_m, ago_s in ((100, 45), (300, 30), (500, 15), (700, 0)):
                bus.report(east_m, timestamp=now - ago_s)
            wait_until(lambda: "run_started" in stack.events_of(run_id), "the run starting")
            return run_id

        def on_route_r(in_s):
            return next(trip for trip in iter(lambda: stack.trip_due(in_s), None) if trip.trip.route_id == "R")

        interrupted, turning, cancelled, planned = map(on_route_r, (-90, -90, -90, 600))
        loose = Plan(stack.timetable).resolve("loose", None, now=time.time())
        day = loose.key.start_date
        stack.send_event(under_way(interrupted), "run_interrupted")
        for instance in (turning, cancelled, loose):
            under_way(instance)
        change("short-turns", **turning.key._asdict(), stop_id="C")
        change("short-turns", **planned.key._asdict(), stop_id="C")
        change("cancellations", **cancelled.key._asdict())
        change("cancellations", trip_id="exact", start_date=day, start_time="28:00:00")
        change("cancellations", start_date=day, block_id="1")
        change("cancellations", start_date=day, route_id="X")
        change("stop-closures", stop_id="B")
        expected = {interrupted.key: "bcd", turning.key: "bCd", cancelled.key: "canceled", planned.key: "bd"}
        instances = (interrupted, turning, cancelled, planned)
        wait_until(lambda: {each.key: told(stack, each) for each in instances} == expected, "the changes in the feed")
        wait_until(lambda: len(stack.feed("alerts").entity) == 7, "their alerts")
        assert told(stack, loose) == "CD"
        assert stack.validator_errors() == []

        change("cancellations", start_date=day, everything=True)
        # Its alert takes the place of the two short turns'.
        wait_until(lambda: not told(stack, loose) and len(stack.feed("alerts").entity) == 6, "the snow day")
        assert stack.validator_errors() == []
