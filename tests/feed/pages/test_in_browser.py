import pytest
from playwright.sync_api import expect

from tests.town import place

MARKUP = "<img src=x class=injected>"


@pytest.fixture
def url(transactional_db, redis_server, rabbitmq, live_server, site):
    """A town in which every name is markup."""
    tables = site.town.tables
    tables["agency.txt"][0]["agency_name"] = tables["trips.txt"][0]["trip_headsign"] = MARKUP
    tables["routes.txt"][0] |= {"route_short_name": MARKUP, "route_long_name": MARKUP}
    for stop in tables["stops.txt"]:
        stop["stop_name"] = stop["stop_code"] = MARKUP
    site.open().update({2: "08:08", 3: "08:13", 4: "08:18"})
    bus = {"trip": site.trip(), "position": place(500)._asdict(), "stop_id": "B", "occupancy_status": "FULL"}
    site.publish("vehicle_positions", bus | {"vehicle": {"id": MARKUP}})
    site.publish("alerts", site.alert(MARKUP, {"stop_id": "B"}, description_text={"translation": [{"text": MARKUP}]}))
    return live_server.url


def test_names_and_alerts_stay_text_on_every_public_page(url, page):
    page.goto(url)
    page.locator(".bus").press("Enter")
    popup = page.locator(".leaflet-popup")
    expect(popup).to_contain_text(f"Next stop: {MARKUP}")
    expect(popup.locator(".badge:visible")).to_have_text(["3 min late", "Full"])
    expect(page.locator(".stop-name").first).to_have_text(MARKUP)
    assert not page.locator(".injected").count()
    for path, part in ("/?stop=B", ".departure"), ("/stops/B/", "#alerts"), (f"/stops/?q={MARKUP}", ".found"):
        page.goto(url + path)
        expect(page.locator(part).first).to_contain_text(MARKUP)
        assert not page.locator(".injected").count()


def test_a_wall_screen_follows_the_feeds_and_says_when_it_cannot(url, site, page):
    page.goto(f"{url}/stops/B/?screen")
    expect(page.locator(".departure.live")).to_contain_text("8 min")
    site.set_clock("08:00:15")
    site.update({2: "SKIPPED"})
    page.route("**/*?live", lambda route: route.abort())
    page.evaluate("dispatchEvent(new Event('online'))")
    expect(page.locator("#offline")).to_be_visible()
    page.unroute("**/*?live")
    page.evaluate("dispatchEvent(new Event('online'))")
    expect(page.locator(".departure.skipped")).to_be_visible()
    expect(page.locator("#offline")).to_be_hidden()
