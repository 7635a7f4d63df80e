from argparse import ArgumentParser
from typing import Any

from realtime_engine.fleet.management.add_reporters import AddReporters
from realtime_engine.fleet.models import Vehicle


class Command(AddReporters):
    help = "Add vehicles, and print each one's id and secret."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("ids", nargs="+", metavar="ID")
        parser.add_argument("--auto", action="store_true", help="let Databús find their trips")

    def handle(self, *, ids: list[str], auto: bool, **options: Any) -> None:
        self.add([Vehicle(id=each, auto=auto) for each in dict.fromkeys(ids)])
