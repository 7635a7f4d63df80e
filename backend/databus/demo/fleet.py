"""The demo's buses: enrolled once, as an admin would, and then driven."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from django.conf import settings
from django.core.management import CommandError, call_command
from rest_framework.authtoken.models import Token

from databus.demo import town
from databus.demo.bus_motion import BusState, drive
from databus.demo.driver import Api, Driver
from databus.demo.tracker import MqttTracker
from databus.demo.vendor import Vendor, address_seen_from
from feed.permissions import Role
from feed.plan.plan import Plan
from feed.schedule import active
from realtime_engine.fleet.credentials import issue_vehicle
from realtime_engine.staff.accounts import create_user

USERNAME = "demo-fleet"
REPORT_EVERY_S = 5

# By block. Nobody signs these buses on: one of each route, of which one is polled.
AUTOMATIC = ("103", "203", "302")
POLLED = "203"


@dataclass
class DemoBus:
    block_id: str
    driver: Driver | None
    report: Callable[[BusState], None]


def import_town() -> None:
    """Make the town the active schedule, unless that would displace a real one."""
    if timetable := active.timetable():
        if town.AGENCY_ID not in timetable.agencies:
            raise CommandError("This Databús has a schedule of its own, so simulated buses stay out of its feeds.")
        return
    with tempfile.TemporaryDirectory() as scratch:
        town.write_zip(path := Path(scratch, "villa-yiguirro.zip"))
        call_command("import_gtfs", str(path))


def enrol(url: str) -> list[DemoBus]:
    known = Token.objects.filter(user__username=USERNAME).first()
    api = Api(url, known.key if known else create_user(USERNAME, Role.DISPATCHER).token)
    return [_enrol_bus(api, block_id) for block_id in town.BLOCKS]


def _enrol_bus(api: Api, block_id: str) -> DemoBus:
    vehicle_id = f"demo-{block_id}"
    secret = issue_vehicle(vehicle_id, auto=block_id in AUTOMATIC)
    driver = None if block_id in AUTOMATIC else Driver(api, vehicle_id)
    broker = settings.MQTT_HOST, settings.MQTT_PORT
    if block_id != POLLED:
        return DemoBus(block_id, driver, MqttTracker(*broker, vehicle_id, secret).report)
    vendor = Vendor(address_seen_from(*broker))  # the worker that polls it is on the broker's network too
    vendor.add_as_source(vehicle_id)
    return DemoBus(block_id, driver, vendor.report)


def run(buses: list[DemoBus]) -> NoReturn:
    plan = Plan(town.timetable())
    while True:
        for bus in buses:
            moment = drive(plan, bus.block_id, time.time())
            if bus.driver:
                bus.driver.work(moment.instance.key)
            bus.report(moment)
        time.sleep(REPORT_EVERY_S)
