"""What `databus` says about itself."""

import os
import re
import subprocess
import tomllib

import pytest
from django.core.management import get_commands, load_command_class

from databus.stack.throwaway import DATABUS
from tests.checkout import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


@pytest.fixture
def databus(tmp_path):
    """Runs the command, and checks that it left no data folder."""

    def run(*words):
        env = os.environ | {"DATABUS_DATA_DIR": str(tmp_path / "data"), "DJANGO_SETTINGS_MODULE": "databus.settings"}
        done = subprocess.run([*DATABUS, *words], env=env, cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True)
        assert list(tmp_path.iterdir()) == []
        return done.stdout

    return run


@pytest.mark.parametrize("words", ["--version", "version", "up --version"])
def test_the_version_is_ours(databus, words):
    assert databus(*words.split()) == PROJECT["project"]["version"] + "\n"


@pytest.mark.parametrize("words", ["", "--help", "help"])
def test_help_lists_every_command_of_ours_with_what_it_does_and_then_djangos(databus, words):
    packages = PROJECT["tool"]["importlinter"]["root_packages"]
    ours = {name: app for name, app in get_commands().items() if app.partition(".")[0] in packages}
    first, djangos = databus(*words.split()).split("From Django")
    listed = dict(re.findall(r"^  (\w+) +(\S.*)$", first, re.MULTILINE))
    assert listed.keys() == ours.keys()
    assert [name for name, app in ours.items() if not load_command_class(app, name).help.startswith(listed[name])] == []
    assert {"changepassword", "migrate", "shell"} <= set(re.findall(r"\w+", djangos))


def test_installing_the_servers_makes_no_data_folder(databus):
    assert databus("install_servers") == ""  # the tests' own are there already
