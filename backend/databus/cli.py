"""The `databus` command."""

import ast
import os
import sys
import textwrap
from importlib.metadata import version
from pathlib import Path

import django
from django.core.management import CommandError, execute_from_command_line, find_commands, load_command_class

from databus.auto_migrate import ensure_migrated

MIGRATE_FIRST = {"add_gateway", "add_user", "add_vehicle", "export_gtfs", "import_gtfs"}
HEADINGS = {
    "databus": "Running Databús",
    "feed": "Schedules",
    "realtime_engine": "Vehicles and people",
    "schedule_engine": "Predictions",
}
DJANGO_APPS = ("core", "contrib/auth")


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "databus.settings")
    match words := sys.argv[1:]:
        case [] | ["help" | "--help" | "-h"]:
            print(_usage())
        case [first, *_] if first == "version" or "--version" in words:
            print(version("databus"))
        case ["install_servers", *arguments]:
            _run_without_settings(words[0], arguments)
        case _:
            _run(words)


def _run_without_settings(name: str, arguments: list[str]) -> None:
    """Run one of our commands without reading the settings, which would make a data folder."""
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


def _usage() -> str:
    """List the commands by reading their source, since importing them would make a data folder."""
    parts = ["Usage: databus COMMAND [OPTIONS]\nStart with `databus demo`. `databus COMMAND --help` explains each."]
    for package, heading in HEADINGS.items():
        files = (Path(__file__).parents[1] / package).glob("**/management/commands/[!_]*.py")
        parts.append("\n".join([f"{heading}:", *sorted(f"  {file.stem:<21} {_summary(file)}" for file in files)]))
    folders = (Path(django.__file__).parent / app / "management" for app in DJANGO_APPS)
    names = ", ".join(sorted(name for folder in folders for name in find_commands(str(folder))))
    listed = textwrap.fill(names, 100, initial_indent="  ", subsequent_indent="  ")
    return "\n\n".join([*parts, f"From Django (`databus help --commands` names every command):\n{listed}"])


def _summary(command: Path) -> str:
    """The first sentence of the command's `help`."""
    for node in ast.walk(ast.parse(command.read_bytes())):
        match node:
            case ast.Assign(targets=[ast.Name(id="help")], value=ast.Constant(value=str(text))):
                return text.partition(". ")[0].removesuffix(".")
    return ""
