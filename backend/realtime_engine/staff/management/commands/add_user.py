from argparse import ArgumentParser
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError

from feed.permissions import Role
from realtime_engine.staff.accounts import create_user


class Command(BaseCommand):
    help = "Add a person, and print their name, API token and password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--role", required=True, choices=[role.value for role in Role])

    def handle(self, *, name: str, role: str, **options: Any) -> None:
        try:
            account = create_user(name, Role(role))
        except ValidationError as error:
            raise CommandError(f"{name!r}: {' '.join(error.messages)}") from None
        self.stdout.write(f"{name}\t{account.token}\t{account.password}")
