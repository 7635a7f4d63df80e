from itertools import groupby, pairwise

import gtfs_guru
import pytest

from databus.demo import town
from databus.demo.bus_motion import drive
from feed.plan.plan import Plan
from feed.timetable.geometry import Place, displacement
from tests.town import at

TIMETABLE = town.timetable()


def test_the_schedule_is_valid(tmp_path):
    town.write_zip(tmp_path / "town.zip")
    assert [notice.code for notice in gtfs_guru.validate(str(tmp_path / "town.zip")).errors()] == []


def test_it_has_a_loop_and_routes_that_run_both_ways():
    ends = {(trip.route_id, trip.pattern.stops[0].id, trip.pattern.stops[-1].id) for trip in TIMETABLE.trips.values()}
    assert {("1", "terminal", "terminal"), ("2", "universidad", "hospital"), ("2", "hospital", "universidad")} <= ends


@pytest.mark.parametrize("block_id", town.BLOCKS)
def test_every_bus_has_a_trip_at_every_hour(block_id):
    for hour in range(24):
        now = at(f"{hour:02}:07")
        instance = drive(Plan(TIMETABLE), block_id, now).instance
        assert instance.departs_at - town.LAYOVER_S <= now <= instance.ends_at + town.LAYOVER_S


@pytest.mark.parametrize("block_id", town.BLOCKS)
def test_a_bus_drives_through_midnight_without_jumping_or_missing_a_trip(block_id):
    moments = [drive(Plan(TIMETABLE), block_id, at("23:30") + second) for second in range(0, 3600, 10)]
    places = [Place(moment.position["latitude"], moment.position["longitude"]) for moment in moments]
    assert 30 < max(abs(displacement(before, *after)) for before, after in pairwise(places)) < 150
    trips = [instance for instance, _ in groupby(moment.instance for moment in moments)]
    assert {after.departs_at - before.ends_at for before, after in pairwise(trips)} == {town.LAYOVER_S}
    assert len({trip.key.start_date for trip in trips}) == 2
