from datetime import date

import pytest

from feed.changes import commands
from feed.changes.alert_text import Author
from feed.changes.in_force import current_plan
from tests.town import at, place

UNANNOUNCED = Author("dispatcher", publish_alert=False)


def test_live_departures_are_told_apart_from_the_timetables(site):
    site.town.trip("u", "A 08:01, B 08:06, C 08:11")
    site.open().update({2: "08:08:10", 3: "08:13", 4: "08:18"})
    assert site.today("B") == ["08:06 scheduled", "08:08 live"]
    live = site.stop("B")["departures"][1]
    assert (live["scheduled_time"], live["delay_s"], live["headsign"]) == ("2027-01-04T08:05:00-06:00", 190, "Stop D")
    page = " ".join(site.client.get("/stops/B/").text.split())
    assert all(words in page for words in ("8 <small>min", "3 min late", "Timetable", ">08:06<"))


def test_a_late_bus_stays_after_its_time_in_the_timetable(site):
    site.set_clock("08:20")
    site.open().update({2: "08:25", 3: "08:30", 4: "08:35"})
    assert site.today("B") == ["08:25 live"]


@pytest.mark.parametrize("stops", [{3: "08:04", 4: "08:09"}, {2: "07:59:30", 3: "08:04", 4: "08:09"}])
def test_a_bus_that_left_early_is_no_longer_offered(site, stops):
    site.open().update(stops)
    assert site.today("B") == []


def test_a_bus_with_no_predictions_is_not_offered_at_stops_behind_it(site):
    position = {"trip": site.trip(), "current_stop_sequence": 3}
    site.open().publish("vehicle_positions", position)
    assert (site.today("B"), site.today("C")) == ([], ["08:10 scheduled"])


def test_a_cancelled_trip_is_shown_as_such(site):
    site.open()
    commands.cancel(UNANNOUNCED, date(2027, 1, 4), "t")
    assert site.today("B") == ["08:05 canceled"]
    assert "Cancelled" in site.client.get("/stops/B/").text


def test_a_closed_stop_leaves_the_rest_of_the_trip_on_the_timetable(site):
    site.open()
    commands.close_stop(UNANNOUNCED, "C")
    assert (site.today("B"), site.today("C")) == (["08:05 scheduled"], ["08:10 skipped"])


def test_a_late_bus_skips_a_stop_that_closes_before_it_comes(site):
    site.open().update({2: "SKIPPED", 3: "08:20", 4: "08:25"})
    site.publish("vehicle_positions", {"trip": site.trip(), "current_stop_sequence": 3})
    assert site.today("B") == ["08:05 skipped"]


def test_a_short_turn_offers_no_ride_from_where_it_turns(site):
    site.open().update({2: "08:06", 3: "08:11", 4: "08:16"})
    commands.turn_short(UNANNOUNCED, current_plan().resolve("t", date(2027, 1, 4)), 1)
    assert (site.today("B"), site.today("C")) == (["08:06 ends_here"], ["08:11 skipped"])


def test_predictions_from_a_stale_feed_give_way_to_the_timetable(site):
    site.open().update({2: "08:08", 3: "08:13", 4: "08:18"}, age_s=91)
    assert (site.today("B"), site.stop("B")["realtime"]) == (["08:05 scheduled"], False)


def test_a_stale_feed_does_not_keep_a_stop_closed_that_the_plan_has_reopened(site):
    site.open().update({2: "SKIPPED"}, age_s=91)
    assert site.today("B") == ["08:05 scheduled"]


def test_no_departure_is_offered_where_riders_cannot_board(site):
    site.town.trip("u", "A 08:58, B 09:05, C 09:10, D 09:15")
    site.town.tables["stop_times.txt"][1]["pickup_type"] = "1"
    site.open().update({2: "08:05", 3: "08:10", 4: "08:15"})
    assert (site.today("B"), site.stop("D")["departures"]) == (["09:05 scheduled"], [])


def test_riders_board_at_a_layover_whose_first_row_only_sets_down(site):
    site.town.trip("u", "A 09:00, B 09:05, B 09:09, C 09:15")
    site.town.tables["stop_times.txt"][5]["pickup_type"] = "1"
    assert site.open().today("B") == ["08:05 scheduled", "09:09 scheduled"]


def test_a_loop_departs_once_from_its_terminal(site):
    site.town.trip("loop", "A 08:10, B 08:15, C 08:20, A 08:30")
    assert site.open().today("A") == ["08:10 scheduled"]


def test_yesterdays_trip_past_midnight_is_found(site):
    site.town.trip("owl", "A 28:10, B 28:20")
    site.set_clock("04:00")
    first = site.open().stop("A")["departures"][0]
    assert (first["time"], first["start_date"]) == ("2027-01-04T04:10:00-06:00", "20270103")


def test_a_stop_with_no_service_today_shows_its_next_day(site):
    site.town.add("calendar_dates", service_id="once", date="20270109", exception_type=1)
    site.town.trip("fair", "D 10:00, A 10:30", service_id="once")
    assert [row["time"] for row in site.open().stop("D")["departures"]] == ["2027-01-09T10:00:00-06:00"]


def test_a_headway_is_shown_as_one_and_its_buses_as_live(site):
    site.town.add("frequencies", trip_id="t", start_time="06:00:00", end_time="20:00:00", headway_secs=600)
    site.open().update({2: "08:03", 3: "08:08", 4: "08:13"}, start_time="07:55:41")
    rows = site.stop("B")["departures"]
    assert [(row["status"], row["every_s"], row["delay_s"]) for row in rows] == [
        ("headway", 600, None),
        ("live", None, None),
    ]
    assert "every 10 min" in site.client.get("/stops/B/").text


def test_a_station_shows_the_departures_of_its_platforms(site):
    site.town.add(
        "stops", stop_id="S", stop_name="Central", stop_lat=place(0)[0], stop_lon=place(0)[1], location_type=1
    )
    site.town.tables["stops.txt"][1]["parent_station"] = "S"
    assert site.open().today("S") == ["08:05 scheduled"]


def test_a_no_service_alert_strikes_out_the_departures_of_its_period(site):
    site.town.trip("u", "A 11:00, B 11:05, C 11:10")
    period = {"start": int(at("10:00")), "end": int(at("12:00"))}
    closure = site.alert("Shut", {"route_id": "R", "stop_id": "B"}, effect="NO_SERVICE", active_period=[period])
    site.open().publish("alerts", closure)
    assert (site.today("B"), site.today("A")) == (["08:05 scheduled", "11:05 skipped"], ["11:00 scheduled"])


def test_one_cancelled_start_does_not_strike_out_a_whole_headway(site):
    site.town.add("frequencies", trip_id="t", start_time="06:00:00", end_time="20:00:00", headway_secs=600)
    site.open().publish("alerts", site.alert("Off", {"trip": site.trip(start_time="06:00:00")}, effect="NO_SERVICE"))
    commands.cancel(UNANNOUNCED, date(2027, 1, 4), "t", "06:00:00")
    assert [row["status"] for row in site.stop("B")["departures"]] == ["headway"]
    commands.cancel(UNANNOUNCED, date(2027, 1, 4), route_id="R")
    assert site.today("B") == ["08:00 canceled"]


def test_a_cancellation_days_ahead_does_not_hide_the_next_day_of_service(site):
    site.town.add(
        "calendar_dates", service_id=site.town.tables["trips.txt"][0]["service_id"], date="20270105", exception_type=2
    )
    site.open().set_clock("09:00")
    commands.cancel(UNANNOUNCED, date(2027, 1, 8), "t")
    site.update({}, start_date="20270108", schedule_relationship="CANCELED")
    rows = [(row["time"][:10], row["status"]) for row in site.stop("B")["departures"]]
    assert rows == [("2027-01-06", "scheduled"), ("2027-01-08", "canceled")]
