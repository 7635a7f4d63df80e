from argparse import ArgumentParser
from typing import Any

from realtime_engine.fleet.management.add_reporters import AddReporters
from realtime_engine.fleet.models import Gateway


class Command(AddReporters):
    help = "Add a credential that may report for any vehicle, and print its name and secret."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")

    def handle(self, *, name: str, **options: Any) -> None:
        self.add([Gateway(id=name)])
