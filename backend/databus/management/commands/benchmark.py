import json
import signal
from collections.abc import Iterator
from dataclasses import fields
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from databus.benchmark.phases import Report
from databus.benchmark.run import Load, run
from databus.stack import local, packages
from databus.stack.servers import postgresql
from realtime_engine.telemetry.flood_guard import MIN_SPACING_S

MOST_VEHICLES = 100_000
LONGEST_INTERVAL_S = 120
MOST_SECONDS = 6 * 3600
MOST_DOWNLOADS = 10_000


class Command(BaseCommand):
    help = "Drives a generated city through a throw-away stack on loopback, and measures it from outside."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("--vehicles", type=int, default=1000)
        add("--interval", dest="interval_s", metavar="S", type=float, default=5, help="between a vehicle's fixes")
        add("--seconds", type=int, default=60, help="how long to measure, once every vehicle is in service")
        add("--database", choices=["sqlite", "postgresql"], default="sqlite")
        add("--auto", type=int, default=0, metavar="N", help="of the vehicles name no trip, and all appear at once")
        add("--downloads", type=int, default=0, metavar="N", help="feed requests a second")
        add("--blocks", action="store_true", help="put the trips in blocks, so that next trips are predicted too")
        add("--baseline", action="store_true", help="also find the highest rate, in batches and with a task per fix")
        add("--json", action="store_true", help="print one JSON object")

    def handle(self, **options: Any) -> None:
        load = Load(**{field.name: options[field.name] for field in fields(Load)})
        for name, value, least, most in (
            ("vehicles", load.vehicles, 1, MOST_VEHICLES),
            ("interval", load.interval_s, MIN_SPACING_S, LONGEST_INTERVAL_S),
            ("seconds", load.seconds, 1, MOST_SECONDS),
            ("auto", load.auto, 0, load.vehicles),
            ("downloads", load.downloads, 0, MOST_DOWNLOADS),
        ):
            if not least <= value <= most:
                raise CommandError(f"--{name} must be from {least} to {most}.")
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the stack is stopped and deleted
        database = [postgresql.PACKAGE] if load.database == "postgresql" else []
        packages.require([*local.PACKAGES, *database])
        report = run(load, lambda step: self.stderr.write(f"{step}...", style_func=str))
        self.stdout.write(json.dumps(report) if options["json"] else "\n".join(_lines(report)))


def _lines(report: Report, indent: str = "") -> Iterator[str]:
    for name, value in report.items():
        if not isinstance(value, dict):
            yield f"{indent + name:<26}{value}"
        elif any(isinstance(inner, dict) for inner in value.values()):
            yield name
            yield from _lines(value, "  ")
        else:
            yield f"{indent + name:<26}" + ", ".join(f"{key} {figure}" for key, figure in value.items())
