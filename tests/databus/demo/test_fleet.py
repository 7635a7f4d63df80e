import time
from itertools import product

import pytest
import requests
from django.core.management import CommandError, call_command

from databus.demo import fleet, town, vendor
from databus.demo.bus_motion import drive
from databus.demo.driver import Api, Driver
from feed.plan.plan import Plan
from feed.schedule import active
from realtime_engine.fleet.models import Vehicle
from realtime_engine.sources.answers import ask
from realtime_engine.sources.models import Source
from realtime_engine.telemetry.parser import parse_fix
from schedule_engine.prediction.travel_times import TravelTimes
from schedule_engine.replay.playback import Playback
from tests.town import Town, at


def test_simulated_buses_never_displace_a_real_schedule(db, tmp_path):
    call_command("import_gtfs", str(Town().trip("real", "A 08:00, B 08:05").zip(tmp_path / "real.zip")))
    with pytest.raises(CommandError, match="schedule of its own"):
        fleet.import_town()
    assert list(active.timetable().trips) == ["real"]


def test_a_driver_keeps_an_open_run_on_its_trip_and_ends_one_on_another(stack):
    bus, api = stack.new_vehicle(), Api(stack.url, stack.token)
    first, second = stack.trip_due(1200).key, stack.trip_due(1500).key
    left_open = stack.start_run(bus.id, Plan(stack.timetable).instance(first))
    driver = Driver(api, bus.id)
    driver.work(first)
    assert stack.events_of(left_open)[-1] == "run_confirmed_by_operator"
    driver.work(second)
    assert stack.events_of(left_open)[-1] == "cancel_run"
    [run] = stack.get(f"/api/runs/?vehicle_id={bus.id}").json()["results"]
    assert (run["trip_id"], run["run_lifecycle_state"]) == (second.trip_id, "Confirmed")


def test_the_polled_bus_is_read_back_as_it_was_driven(db):
    moment = drive(Plan(town.timetable()), fleet.POLLED, time.time())
    with vendor.Vendor(vendor.address_seen_from("127.0.0.1", 1883)) as company:
        company.add_as_source(Vehicle.objects.create(id="polled").id)
        company.report(moment)
        [(_, answer)] = ask([Source.objects.get()])
        assert requests.get(company.url, timeout=30).status_code == 401
        company.shutdown()
    [fix] = answer[vendor.DEVICE_ID].readings
    read = [fix.latitude, fix.longitude, fix.bearing, fix.speed_mps, fix.timestamp]
    assert read == pytest.approx(list(moment.position.values()), rel=0, abs=0.02)


@pytest.mark.parametrize("start", ["08:03", "23:41"])
def test_the_automatic_buses_are_found_on_their_own_trips(start):
    plan = Plan(town.timetable())
    playback = Playback(plan, TravelTimes(), auto=True)
    began, verdicts = int(at(start)), []
    for now, block_id in product(range(began, began + 2400, 10), town.BLOCKS):
        moment = drive(plan, block_id, now)
        instance, is_automatic = moment.instance, block_id in fleet.AUTOMATIC
        playback.take(parse_fix(block_id, moment.position | ({} if is_automatic else instance.key._asdict()), now))
        if is_automatic and max(instance.departs_at, began + 600) < now < instance.ends_at - 60:
            run = playback.run_store.run_of(block_id)
            verdicts.append(run and run.key == instance.key)
    assert False not in verdicts
    assert verdicts.count(True) > 0.9 * len(verdicts)
