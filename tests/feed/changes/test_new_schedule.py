"""Changes, alerts and open runs follow their trips into a schedule that renames them."""

import pytest
from django.core.management import call_command

from feed.schedule import activation
from realtime_engine.fleet.models import Vehicle
from realtime_engine.runs import mirror
from realtime_engine.runs.models import Run
from tests.dispatching import alerts, built, key_of, post, summary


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
