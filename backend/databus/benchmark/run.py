"""Runs one benchmark from start to end."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from databus.benchmark.city import City
from databus.benchmark.phases import WARM_UP_S, Phases, Report
from databus.benchmark.traffic import GATEWAY, Traffic, name_of
from databus.stack.servers import postgresql
from databus.stack.throwaway import ThrowawayStack
from realtime_engine.fleet.outcomes import Outcome

COUNT_STORED = "from realtime_engine.runs.models import Position; print(Position.objects.count())"
VEHICLES_PER_COMMAND = 5000  # a command line has a limit


@dataclass(frozen=True)
class Load:
    vehicles: int
    interval_s: float
    seconds: int
    database: str
    auto: int
    downloads: int
    blocks: bool
    baseline: bool


def run(load: Load, say: Callable[[str], None]) -> Report:
    city, named = City(load.vehicles, time.time(), WARM_UP_S + load.seconds, load.blocks), load.vehicles - load.auto
    with ExitStack() as cleanup:
        stack = ThrowawayStack(Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="databus-benchmark-"))))
        if load.database == "postgresql":
            stack.env["DATABASE_URL"] = cleanup.enter_context(postgresql.throwaway(stack.folder))
        say("Importing the network, and adding its vehicles")
        secret = _load(stack, city)
        with _running(stack, city, named, secret) as phases:
            say("Signing the vehicles on")
            phases.sign_on(named, load.interval_s)
            say(f"Measuring for {load.seconds} s")
            report = asdict(load) | phases.steady(load.vehicles, load.interval_s, load.seconds, load.downloads)
            if load.baseline:
                say("Finding the highest sustained rate")
                report["peak_per_s"] = phases.peak_per_s(load.vehicles)
            unprocessed, outcomes = phases.settle(), phases.metrics.outcomes
        unstored = outcomes.get(Outcome.ACCEPTED, 0) - int(stack.command("shell", "-v0", "-c", COUNT_STORED))
        report |= {"lost": unprocessed + unstored, "outcomes": outcomes}
        if load.baseline:
            say("Finding the highest sustained rate with one task per message")
            stack.env["TELEMETRY_BATCH_SIZE"] = "1"
            with _running(stack, city, named, secret) as phases:
                report["baseline_per_s"] = phases.peak_per_s(load.vehicles)
    return report


def _load(stack: ThrowawayStack, city: City) -> str:
    """Import the city and add its vehicles and gateway; give the gateway's secret."""
    city.write_zip(stack.scratch / "city.zip")
    stack.command("import_gtfs", stack.scratch / "city.zip")
    names = [name_of(bus) for bus in range(city.buses)]
    for first in range(0, len(names), VEHICLES_PER_COMMAND):
        stack.command("add_vehicle", "--auto", *names[first : first + VEHICLES_PER_COMMAND])
    return stack.secrets("add_gateway", GATEWAY)[GATEWAY]


@contextmanager
def _running(stack: ThrowawayStack, city: City, named: int, secret: str) -> Iterator[Phases]:
    with stack.running() as up:
        traffic = Traffic(city, named, stack.mqtt_port, secret)
        traffic.start()
        try:
            yield Phases(stack, up.pid, traffic)
        finally:
            traffic.stop()
