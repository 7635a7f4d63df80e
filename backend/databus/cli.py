"""The `databus` command."""

import os
import sys
from importlib.metadata import version

import django
from django.core.management import CommandError, execute_from_command_line, load_command_class

from databus.migrating import ensure_migrated
from databus.usage import usage

MIGRATE_FIRST = {"add_gateway", "add_user", "add_vehicle", "export_gtfs", "import_gtfs"}


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "databus.settings")
    match words := sys.argv[1:]:
        case [] | ["help" | "--help" | "-h"]:
            print(usage())
        case [first, *_] if first == "version" or "--version" in words:
            print(version("databus"))
        case ["install_servers", *arguments]:
            _run_without_settings(words[0], arguments)
        case _:
            _run(words)


def _run_without_settings(name: str, arguments: list[str]) -> None:
    """Reading the settings would make a data folder."""
    command = load_command_class("databus", name)
    try:
        command.execute(**vars(command.create_parser("databus", name).parse_args(arguments)))
    except CommandError as error:
        sys.exit(str(error))


def _run(words: list[str]) -> None:
    if MIGRATE_FIRST.intersection(words[:1]) and not {"-h", "--help"}.intersection(words):
        django.setup()
        ensure_migrated()
    execute_from_command_line(["databus", *words])
