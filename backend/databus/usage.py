"""What `databus --help` prints. It reads the commands' source, since importing them would make a data folder."""

import ast
import textwrap
from pathlib import Path

import django
from django.core.management import find_commands

HEADINGS = {
    "databus": "Running Databús",
    "feed": "Schedules",
    "realtime_engine": "Vehicles and people",
    "schedule_engine": "Predictions",
}
DJANGO_APPS = ("core", "contrib/auth")


def usage() -> str:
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
