from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from databus.stack import installer, local
from databus.stack.servers import postgresql

BY_NAME = {package.apt: package for package in (*local.PACKAGES, postgresql.PACKAGE)}


class Command(BaseCommand):
    help = "Installs RabbitMQ, Redis and Mosquitto where they are missing. It may ask for sudo."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("servers", nargs="*", metavar="SERVER", help=f"only these, of {', '.join(BY_NAME)}")

    def handle(self, *, servers: list[str], **_: Any) -> None:
        if unknown := [name for name in servers if name not in BY_NAME]:
            raise CommandError(f"There is no server called {unknown[0]}. Choose from {', '.join(BY_NAME)}.")
        installer.install([BY_NAME[name] for name in servers] or local.PACKAGES)
