"""A real Mosquitto that cannot open its files, with and without a profile to blame. AppArmor itself is not run."""

import shlex
from dataclasses import replace

import pytest

from databus.data_folder import DataFolder, free_port
from databus.stack import apparmor
from databus.stack.servers import mosquitto
from databus.stack.service import StackError
from databus.stack.supervisor import Supervisor


@pytest.fixture
def profile(tmp_path, monkeypatch):
    monkeypatch.setattr(apparmor, "PROFILE", tmp_path / "mosquitto")
    apparmor.PROFILE.touch()
    return apparmor.PROFILE


@pytest.fixture
def folder(tmp_path):
    return DataFolder(tmp_path.resolve() / "agency's data")


def failure(folder, **changes):
    service = replace(mosquitto.service(folder, free_port(), folder.root / "mqtt-access"), **changes)
    with Supervisor(folder) as supervisor, pytest.raises(StackError, match="stopped while starting") as error:
        supervisor.start([service])
    return str(error.value)


@pytest.mark.parametrize("changes", [{"files": {}}, {}], ids=["its configuration", "its passwords"])
def test_a_mosquitto_kept_from_a_file_names_the_profile_and_the_remedy(profile, folder, changes):
    assert shlex.split(failure(folder, **changes).splitlines()[-1]) == [
        *("printf", r"%s\n", f'"{folder.root}/servers/telemetry-broker/**" rwk,'),
        *(f'"{folder.root}/mqtt-access/passwords" r,', f'"{folder.root}/mqtt-access/acl" r,'),
        *("|", "sudo", "tee", "-a", str(profile.parent / "local/mosquitto")),
        *("&&", "sudo", "apparmor_parser", "-r", str(profile)),
    ]


def test_apparmor_is_not_blamed_where_there_is_no_profile(profile, folder):
    profile.unlink()
    assert "AppArmor" not in failure(folder, files={})


@pytest.mark.usefixtures("profile")
def test_apparmor_is_not_blamed_for_another_fault(folder):
    assert "AppArmor" not in failure(folder, files={"mosquitto.conf": "no_such_option 1\n"})
