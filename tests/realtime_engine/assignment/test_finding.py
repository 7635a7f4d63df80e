import pytest
from msgspec.structs import replace

from realtime_engine.tracking.lifecycle import Event, Origin
from tests.realtime_engine.assignment.networks import add_trip, avenue, campus, pulse
from tests.realtime_engine.assignment.simulation import PARKED, Bus, Day, Habits
from tests.town import at, place

TOMORROW = "20270105"


@pytest.fixture
def timetable():
    return avenue().timetable()


def bus_on(timetable, trip_id, leaves, name="1", **how):
    """A bus that has waited two minutes where it joins the trip."""
    trip = timetable.trips[trip_id]
    first = trip.pattern.stops[how.get("stops", slice(None))][0]
    return Bus(name, first.place, at(leaves) - 120).stand(at(leaves)).serve(trip, **how)


def sign_on(day, vehicle_id, trip_id, clock):
    instance = day.plan.resolve(trip_id, None, now=at(clock))
    return day.run_store.open(vehicle_id, instance, Origin.PERSON, "", at(clock))


def last_published(day):
    return max(fix.timestamp for fix, _, run in day.published if run)


@pytest.mark.parametrize("every_s", [1, 30, 120])
def test_a_bus_is_given_each_trip_that_it_drives_and_completes_it(timetable, every_s):
    bus = bus_on(timetable, "east 08:00", "08:01").stand(at("08:20")).serve(timetable.trips["west 08:20"])
    day = Day(timetable, bus.stand(at("08:38")).fixes(Habits(every_s)))
    assert day.trips_of("1") == ["east 08:00", "west 08:20"]
    assert (day.run_store.events[Event.COMPLETED], day.run_store.events[Event.REASSIGNED]) == (2, 0)


def test_a_bus_first_seen_mid_route_is_found_by_its_direction(timetable):
    day = Day(timetable, bus_on(timetable, "west 08:00", "08:08", stops=slice(5, None)).fixes())
    assert day.trips_of("1") == ["west 08:00"]


def test_late_is_likelier_than_early(timetable):
    assert Day(timetable, bus_on(timetable, "east 08:00", "08:10").fixes()).trips_of("1") == ["east 08:00"]


def test_a_bus_that_fits_two_trips_alike_is_given_neither():
    town = avenue()
    add_trip(town, "twin", "ABCDEFGHIJK", "08:00", route_id="X", shape_id="east")
    timetable = town.timetable()
    assert Day(timetable, bus_on(timetable, "twin", "08:00").fixes()).trips_of("1") == []


def test_a_trip_that_a_person_gave_to_another_bus_is_left_alone(timetable):
    day = Day(timetable)
    theirs = sign_on(day, "2", "east 08:00", "07:59")
    other = bus_on(timetable, "east 08:00", "08:09", "2")
    day.drive(bus_on(timetable, "east 08:00", "08:00").fixes() + other.fixes()[:40])
    assert "east 08:00" not in day.trips_of("1")
    assert day.run_store.run_of("2").id == theirs.id


def test_a_persons_choice_stands_whatever_the_bus_does(timetable):
    day = Day(timetable)
    sign_on(day, "1", "east 08:20", "07:57")
    assert day.drive(bus_on(timetable, "east 08:00", "08:00").fixes()).trips_of("1") == ["east 08:20"]


def test_a_very_late_bus_keeps_to_its_block_though_another_trip_is_due():
    timetable = avenue(10, blocks=True).timetable()
    bus = bus_on(timetable, "east 08:00", "08:00", pace=lambda: 1.95).stand(at("08:30"))
    day = Day(timetable, bus.serve(timetable.trips["west 08:20"]).fixes())
    assert day.trips_of("1")[:2] == ["east 08:00", "west 08:20"]


def test_a_bus_waiting_for_its_blocks_next_trip_is_published_on_it():
    timetable = avenue(blocks=True).timetable()
    day = Day(timetable, bus_on(timetable, "east 08:00", "08:00").stand(at("08:19")).fixes())
    assert day.trips_of("1") == ["east 08:00", "west 08:20"]


def test_two_buses_close_together_get_their_trips_in_order():
    timetable = avenue(10).timetable()
    first, second = bus_on(timetable, "east 08:00", "08:05:30"), bus_on(timetable, "east 08:10", "08:09", "2")
    day = Day(timetable, first.fixes() + second.fixes())
    assert (day.trips_of("1"), day.trips_of("2")) == (["east 08:00"], ["east 08:10"])


def test_a_bus_that_leaves_its_block_for_another_loop_is_reassigned():
    timetable = pulse(blocks=True).timetable()
    bus = bus_on(timetable, "west 08:00", "08:00").stand(at("08:20")).serve(timetable.trips["west 08:20"])
    day = Day(timetable, bus.fixes())
    assert day.trips_of("1")[:3] == ["west 08:00", "east 08:20", "west 08:20"]
    assert day.run_store.events[Event.REASSIGNED] == 1


def test_a_detour_a_wild_fix_and_a_tunnel_do_not_cost_a_bus_its_run(timetable):
    bus = bus_on(timetable, "east 08:00", "08:00", stops=slice(4))
    bus.go(place(1500, 300), place(2000, 300), place(2000)).serve(timetable.trips["east 08:00"], stops=slice(4, None))
    fixes = [(fix, doing) for fix, doing in bus.fixes() if not at("08:09") < fix.timestamp < at("08:12")]
    fixes[20] = replace(fixes[20][0], **place(900, 2000)._asdict()), fixes[20][1]
    assert Day(timetable, fixes).trips_of("1") == ["east 08:00"]


@pytest.mark.parametrize("east_m", [50, 2200])
def test_a_bus_parked_beside_the_route_gets_no_trip(timetable, east_m):
    parked = Bus("1", place(east_m, 20), at("07:00")).stand(at("09:00"), PARKED)
    assert Day(timetable, parked.fixes(Habits(noise_m=25))).trips_of("1") == []


def test_a_bus_running_empty_along_the_route_to_its_first_trip_gets_that_one_alone(timetable):
    bus = Bus("1", place(3000, 900), at("07:40")).stand(at("07:44")).go(place(3000), place(0), speed_mps=11)
    day = Day(timetable, bus.stand(at("08:00")).serve(timetable.trips["east 08:00"]).fixes())
    assert day.trips_of("1") == ["east 08:00"]


def test_a_bus_that_turns_into_a_depot_loses_its_trip_within_two_minutes(timetable):
    bus = bus_on(timetable, "east 08:00", "08:00", stops=slice(5)).go(place(2000, 250))
    parked_at = bus.now
    day = Day(timetable, bus.stand(at("08:30"), PARKED).fixes())
    assert parked_at - 60 < last_published(day) < parked_at + 120


@pytest.mark.parametrize(("slept_there", "kept_min"), [(True, 3), (False, 15)])
def test_a_bus_that_stands_beside_the_line_loses_its_trip_sooner_where_it_spent_the_night(
    timetable, slept_there, kept_min
):
    night = Bus("1", place(2030, 20), at("01:00")).stand(at("04:00"), PARKED).fixes(Habits(600))
    bus = bus_on(timetable, "east 08:00", "08:00", stops=slice(5)).go(place(2030, 20))
    parked_at = bus.now
    day = Day(timetable, night * slept_there + bus.stand(at("08:40"), PARKED).fixes())
    assert last_published(day) - parked_at == pytest.approx(60 * kept_min, abs=60)


def test_a_wait_in_the_timetable_is_not_parking():
    timetable = avenue().trip("slow", "A 11:00, C 11:03-11:25, K 11:37", shape_id="east").timetable()
    day = Day(timetable, bus_on(timetable, "slow", "11:00").fixes())
    assert day.trips_of("1") == ["slow"]


def test_the_end_of_yesterdays_block_does_not_slow_the_finding_of_todays():
    timetable = avenue(blocks=True).timetable()
    evening = bus_on(timetable, "east 09:40", "09:40").stand(at("09:58")).fixes()
    morning = (
        Bus("1", place(0), at("06:58", TOMORROW)).stand(at("07:00", TOMORROW)).serve(timetable.trips["east 07:00"])
    )
    day = Day(timetable, evening + morning.fixes())
    found_at = min(fix.timestamp for fix, _, run in day.published if run and run.key.start_date == TOMORROW)
    assert found_at < at("07:01", TOMORROW)


def test_each_lap_of_a_headway_loop_is_a_run_that_starts_when_the_bus_did():
    timetable = campus().timetable()
    buses = [bus_on(timetable, "west", leaves, name) for name, leaves in (("1", "08:03"), ("2", "08:05"))]
    buses[0].stand(at("08:18")).serve(timetable.trips["west"])
    day = Day(timetable, buses[0].fixes() + buses[1].fixes())
    runs = {run.id: run for _, _, run in day.published if run}.values()
    assert [(run.vehicle_id, run.key.trip_id) for run in runs] == [("1", "west"), ("2", "west"), ("1", "west")]
    assert [at(run.key.start_time) for run in runs] == pytest.approx([at("08:03"), at("08:05"), at("08:18")], abs=45)


def test_a_lap_that_was_broken_off_is_not_resumed_the_next_day():
    timetable = campus().timetable()
    broken = bus_on(timetable, "west", "08:03", stops=slice(5)).fixes()
    again = Bus("1", place(0), at("08:00", TOMORROW)).stand(at("08:03", TOMORROW)).serve(timetable.trips["west"])
    day = Day(timetable, broken + again.fixes())
    assert sorted({run.key.start_date for _, _, run in day.published if run}) == ["20270104", TOMORROW]


def test_a_headway_loop_is_not_given_outside_its_hours():
    timetable = campus().timetable()
    assert Day(timetable, bus_on(timetable, "west", "10:30").fixes()).trips_of("1") == []
