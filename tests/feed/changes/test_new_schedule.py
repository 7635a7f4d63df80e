"""Changes, alerts and open runs follow their trips into a schedule that renames them."""

import re

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from feed.schedule import activation
from realtime_engine.fleet.models import Vehicle
from realtime_engine.runs import mirror
from realtime_engine.runs.models import Run
from tests.dispatching import alerts, built, key_of, post, summary
from tests.town import at


def rename(agency, column="trip_id", **names):
    """Give trips or blocks new ids. None drops the trip."""
    for table in ("trips.txt", "stop_times.txt"):
        rows = agency.town.tables[table]
        renamed = [row | {column: names[row[column]]} if row.get(column) in names else row for row in rows]
        rows[:] = [row for row in renamed if row["trip_id"]]


def told():
    return {each.trip_update.trip.trip_id: summary(each.trip_update) for each in built("trip_updates").entity}


def alerted_trips():
    return sorted({each.trip.trip_id for alert in alerts() for each in alert.informed_entity})


@pytest.fixture
def imported(agency, capsys):
    """Import the town by the command, and give what that lists as not carried over."""

    def run():
        call_command("import_gtfs", str(agency.town.zip(agency.folder / "next.zip")))
        return [line for line in capsys.readouterr().out.splitlines() if line.startswith("Not carried over")]

    return run


def test_changes_and_alerts_follow_renamed_trips_there_and_back(agency, imported):
    made = post(agency, "cancellations", **key_of("later")).json()
    post(agency, "short-turns", **key_of("back"), stop_id="C")
    post(agency, "alerts", header="Small bus", entities=[{"trip_id": "out"}])
    rename(agency, out="1", back="2", later="3")
    assert imported() == []
    assert (told(), alerted_trips()) == ({"3": "canceled", "2": "ba"}, ["1", "2", "3"])
    assert post(agency, "cancellations", **key_of("3")).json()["id"] == made["id"]

    activation.activate(activation.previous())
    assert (told(), alerted_trips()) == ({"later": "canceled", "back": "ba"}, ["back", "later", "out"])


def test_a_cancelled_block_follows_its_trips(agency, imported):
    post(agency, "cancellations", start_date=key_of("out")["start_date"], block_id="1")
    rename(agency, out="1", back="2")
    rename(agency, "block_id", **{"1": "one"})
    assert (imported(), told(), alerted_trips()) == ([], {"1": "canceled", "2": "canceled"}, ["1", "2"])


@pytest.mark.parametrize(
    "blocks", [{"out": "2", "back": "2", "later": "1"}, dict.fromkeys(["out", "back", "later"], "2")]
)
def test_a_cancelled_block_that_is_recut_leaves_just_its_old_trips_cancelled(agency, imported, blocks):
    post(agency, "cancellations", start_date=key_of("out")["start_date"], block_id="1")
    for row in agency.town.tables["trips.txt"]:
        row["block_id"] = blocks[row["trip_id"]]
    agency.add_trip("new", "ABCD", 2400, block_id="2")
    assert (imported(), told(), alerted_trips()) == ([], {"out": "canceled", "back": "canceled"}, ["back", "out"])


def test_a_renamed_route_keeps_its_runs_and_its_trips_cancellations(agency, imported):
    agency.start_run()
    post(agency, "cancellations", **key_of("later"))
    for row in agency.town.tables["trips.txt"] + agency.town.tables["routes.txt"]:
        row["route_id"] = "new"
    assert (imported(), told(), Run.objects.open().get().route_id) == ([], {"later": "canceled"}, "new")


def test_a_lost_change_to_yesterdays_night_trip_is_listed_until_its_time(agency, imported, time_machine):
    time_machine.move_to(at("00:05", "20270105"))
    agency.town.trip("owl", "A 25:00, B 25:10")
    agency.import_schedule()
    post(agency, "cancellations", trip_id="owl", start_date="20270104")
    agency.town.tables["calendar.txt"][0]["start_date"] = "20270105"
    assert len(imported()) == 1
    time_machine.move_to(at("02:00", "20270105"))
    assert imported() == []


def test_one_of_two_identical_trips_is_cancelled_again_after_a_rollback(agency, imported):
    agency.add_trip("twin", "ABCD", 1200)
    agency.import_schedule()
    post(agency, "cancellations", **key_of("later"))
    rename(agency, later=None)
    assert (len(imported()), told()) == (1, {})
    activation.activate(activation.previous())
    assert told() == {"later": "canceled"}


def test_a_change_that_cannot_follow_is_listed_touches_no_other_trip_and_returns_with_its_own(agency, desk, imported):
    made = post(agency, "cancellations", **key_of("later")).json()
    rename(agency, later=None, out="later")
    (line,) = imported()
    assert all(words in line for words in (f"cancellation {made['id']}", "later is cancelled", "no trip with the same"))
    assert "Not carried over: cancellation" in desk.get("/admin/").text
    assert "no trip with the same route, stops and times" in desk.get("/dispatch/").text
    agency.dispatcher.patch(f"/api/alerts/{made['alert_id']}/", {"header": "Edited"}, "json")
    assert (told(), alerts()) == ({}, [])

    agency.add_trip("restored", "ABCD", 1200)
    assert (imported(), told(), alerted_trips()) == ([], {"restored": "canceled"}, ["restored"])
    assert "Not carried over" not in desk.get("/admin/").text


@pytest.mark.parametrize(
    "successors",
    [
        {"twin": ("ABCD", 1200, "R"), "other twin": ("ABCD", 1200, "R")},
        {"retimed": ("ABCD", 1260, "R")},
        {"rerouted": ("ABC", 1200, "R")},
        {"another route's": ("ABCD", 1200, "X")},
        {"later": ("ABCD", 9000, "R")},
        {"later": ("ABCD", 1800, "R"), "nearer": ("ABCD", 1260, "R")},
    ],
)
def test_a_trip_that_is_not_plainly_the_same_is_not_cancelled(agency, imported, successors):
    post(agency, "cancellations", **key_of("later"))
    rename(agency, later=None)
    for trip_id, (stop_ids, after_s, route_id) in successors.items():
        agency.add_trip(trip_id, stop_ids, after_s, route_id=route_id)
    assert (len(imported()), told()) == (1, {})


def test_a_trip_that_keeps_its_id_and_moves_a_little_stays_cancelled(agency, imported):
    post(agency, "cancellations", **key_of("later"))
    rename(agency, later=None)
    agency.add_trip("later", "ABC", 1500)
    assert (imported(), told()) == ([], {"later": "canceled"})


@pytest.mark.parametrize("how", ["signed on", "found", "reported"])
def test_a_run_under_way_goes_on_under_its_trips_new_id(agency, how):
    Vehicle.objects.update(auto=True)
    mirror.rebuild(agency.redis)
    reported = {"trip_id": "out"} if how == "reported" else {}
    if how == "signed on":
        agency.start_run()
    agency.drive(to_s=160, **reported)
    rename(agency, out="1")
    agency.import_schedule()
    agency.drive(from_s=180, **reported)
    run = Run.objects.get()
    assert (run.trip_id, run.state, run.arrivals.latest("id").stop_id, told()["1"]) == ("1", "In Progress", "B", "CD")


def test_runs_swap_ids_with_their_trips_and_none_is_left_on_another_trip(agency):
    agency.start_run("7", "out")
    agency.start_run("8", "later")
    rename(agency, out="later", later="out")
    agency.import_schedule()
    assert dict(Run.objects.open().values_list("vehicle", "trip_id")) == {"7": "later", "8": "out"}
    rename(agency, out=None, back="out")
    agency.import_schedule()
    assert dict(Run.objects.open().values_list("vehicle", "trip_id")) == {"7": "later"}


def test_a_trip_that_is_over_is_not_given_out_again_under_its_new_id(agency):
    run = agency.start_run()
    agency.drive(to_s=100)
    agency.send_event(run.id, "run_interrupted")
    rename(agency, out="1")
    agency.import_schedule()
    Vehicle.objects.update(auto=True)
    mirror.rebuild(agency.redis)
    agency.drive("8", trip_id="1")
    assert list(Run.objects.values_list("trip_id", "state")) == [("1", "Interrupted")]


def test_a_switch_locks_the_runs_before_the_revision_as_an_interruption_does(agency):
    rename(agency, out="1")
    with CaptureQueriesContext(connection) as queries:
        agency.import_schedule()
    assert re.search("runs_run|changes_revision", str(queries.captured_queries))[0] == "runs_run"
