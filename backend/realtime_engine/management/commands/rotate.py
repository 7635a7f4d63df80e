from typing import Any

from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db.models import Model

from realtime_engine.fleet import credentials
from realtime_engine.fleet.models import Gateway, Vehicle
from realtime_engine.staff import accounts

KINDS: dict[str, tuple[type[Model], str]] = {
    "vehicle": (Vehicle, "id"),
    "gateway": (Gateway, "id"),
    "user": (User, "username"),
}


class Command(BaseCommand):
    help = "Give vehicles, gateways or users new secrets, printed as the add_ commands do. The old ones end at once."
    requires_system_checks = ()  # no other fault may stand in the way of ending a leaked secret

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("kind", choices=KINDS)
        parser.add_argument("names", nargs="+", metavar="NAME")

    def handle(self, *, kind: str, names: list[str], **options: Any) -> None:
        holders = self.find(kind, names)
        if kind == "user":
            for user in holders:
                self.stdout.write("\t".join([user.username, *accounts.issue(user)]))
        else:
            for name, secret in credentials.issue(holders).items():
                self.stdout.write(f"{name}\t{secret}")

    def find(self, kind: str, names: list[str]) -> list[Any]:
        model, field = KINDS[kind]
        found = model._default_manager.in_bulk(names, field_name=field)
        if unknown := [name for name in names if name not in found]:
            raise CommandError(f"There is no {kind} {', '.join(map(repr, unknown))}. Nothing was changed.")
        return [found[name] for name in dict.fromkeys(names)]
