"""Finding and installing, with scripts in the place of the package managers."""

import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from databus.stack import installer, packages
from databus.stack.servers import mosquitto, postgresql, rabbitmq
from databus.stack.service import Package, StackError
from databus.stack.throwaway import ThrowawayStack

SERVER = Package(("made-up-server",), conda="made-up>=2", apt="made-up-deb", brew="made-up-formula")
MANAGERS = ("apt-get", "brew", "conda", "micromamba", "sudo", "systemctl")


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """The only folder that is searched, on the machine of an ordinary user."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("mkdir", "cp", "realpath", "sed"):
        (folder / name).symlink_to(shutil.which(name))
    (folder / "id").write_text("#!/bin/sh\necho 1000\n")
    (folder / "id").chmod(0o755)
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("HOMEBREW_PREFIX", raising=False)
    for usual_places in ("AHEAD_OF_PATH", "OFTEN_OFF_PATH", "HOMEBREW_PREFIXES"):
        monkeypatch.setattr(packages, usual_places, [])
    return folder


def add(programs, name, text=""):
    (programs / name).parent.mkdir(parents=True, exist_ok=True)
    (programs / name).write_text(f'#!/bin/sh\necho "{name} $*" >> "{programs}/calls"\n{text}\n')
    (programs / name).chmod(0o755)


def calls(programs):
    return (programs / "calls").read_text().splitlines() if (programs / "calls").exists() else []


def found(name="made-up-server", package=SERVER):
    return shutil.which(name, path=packages.search_path(package) or "")


def command_in(message):
    [command] = (line for line in str(message).splitlines() if line.startswith("    "))
    return shlex.split(command)


def test_a_server_on_path_is_used_as_it_is(programs):
    add(programs, "made-up-server")
    add(programs, "micromamba")
    installer.install([SERVER])
    assert (found(), calls(programs)) == (str(programs / "made-up-server"), [])


@pytest.mark.parametrize("client", ["micromamba", "mamba", "conda"])
def test_a_missing_server_comes_from_conda_forge_into_the_cache_once(programs, tmp_path, client):
    add(programs, client, 'mkdir -p "$5/sbin"; cp "$0" "$5/sbin/made-up-server"')
    installer.install([SERVER, SERVER])
    installer.install([SERVER])
    assert found() == str(tmp_path / "cache/databus/made-up-deb/sbin/made-up-server")
    [call] = calls(programs)
    assert call.endswith("--override-channels --channel conda-forge made-up>=2")


def test_apt_is_next_with_one_sudo_for_all_and_half_an_installation_is_not_used(programs):
    other = replace(SERVER, apt="other-deb")
    add(programs, "micromamba", 'mkdir -p "$5/bin"; cp "$0" "$5/bin/made-up-server"; exit 1')
    add(programs, "apt-get")
    add(programs, "sudo", f'cp "$0" "{programs}/made-up-server"')
    installer.install([SERVER, other])
    assert found() == str(programs / "made-up-server")
    assert calls(programs)[2:] == [f"sudo sh {installer.APT_INSTALL} made-up-deb other-deb"]


@pytest.mark.parametrize("has_sudo", [False, True])
def test_a_user_who_cannot_use_sudo_is_given_one_command_for_root(programs, tmp_path, monkeypatch, capfd, has_sudo):
    script = shutil.copy(installer.APT_INSTALL, tmp_path / "agency's copy.sh")
    monkeypatch.setattr(installer, "APT_INSTALL", script)
    add(programs, "apt-get")
    if has_sudo:
        add(programs, "sudo", "exit 1")
    with pytest.raises(StackError, match="Still missing: made-up-deb"):
        installer.install([SERVER])
    assert command_in(capfd.readouterr().err) == ["sh", str(script.resolve()), "made-up-deb"]


def test_homebrew_is_used_where_there_is_no_apt(programs):
    add(programs, "brew", f'cp "$0" "{programs}/made-up-server"')
    installer.install([SERVER])
    assert calls(programs) == ["brew install made-up-formula"]


@pytest.mark.usefixtures("programs")
def test_with_no_package_manager_that_we_know_the_error_leads_to_micromamba():
    with pytest.raises(StackError, match=r"needs made-up-deb\..*micromamba"):
        installer.install([SERVER])


@pytest.mark.usefixtures("programs")
@pytest.mark.parametrize("named", [False, True])
def test_what_homebrew_keeps_off_the_path_is_found(tmp_path, monkeypatch, named):
    prefix = tmp_path / "homebrew"
    if named:
        monkeypatch.setenv("HOMEBREW_PREFIX", str(prefix))
    else:
        monkeypatch.setattr(packages, "HOMEBREW_PREFIXES", [str(tmp_path / "elsewhere"), str(prefix)])
    for name in (
        "sbin/rabbitmq-server",
        "sbin/mosquitto",
        *(f"opt/postgresql@18/bin/{n}" for n in ("postgres", "initdb")),
    ):
        add(prefix, name)
    assert packages.missing([rabbitmq.PACKAGE, mosquitto.PACKAGE, postgresql.PACKAGE]) == [rabbitmq.PACKAGE]
    for keg in ("erlang@26", "erlang@27"):
        add(prefix, f"opt/{keg}/bin/erl")
        add(prefix, f"opt/{keg}/bin/epmd")
    assert found("erl", rabbitmq.PACKAGE) == str(prefix / "opt/erlang@27/bin/erl")


@pytest.mark.parametrize(
    ("words", "needed"),
    [
        (["up"], ["rabbitmq-server", "redis-server", "mosquitto"]),
        (["benchmark", "--database=postgresql"], ["rabbitmq-server", "redis-server", "mosquitto", "postgresql"]),
    ],
)
def test_a_command_that_lacks_servers_installs_nothing_and_says_what_to_run(programs, tmp_path, words, needed):
    for name in MANAGERS:
        add(programs, name)
    # The same machine, in a process of its own, since these commands take over signals and ports.
    program = (
        "import pathlib; from databus import cli; from databus.stack import packages as p; "
        "p.cache_prefix = lambda package: pathlib.Path(package.apt); "
        "p.AHEAD_OF_PATH = p.OFTEN_OFF_PATH = p.HOMEBREW_PREFIXES = []; cli.main()"
    )
    env = ThrowawayStack(tmp_path).env
    done = subprocess.run(
        [sys.executable, "-c", program, *words], env=env, cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, calls(programs)) == (1, [])
    assert command_in(done.stderr) == [str(Path(sys.executable).with_name("databus")), "install_servers", *needed]


def test_the_command_that_the_error_gives_installs_that_server_alone(programs):
    (programs / "databus").symlink_to(Path(sys.executable).with_name("databus"))  # as pipx and uv do
    add(programs, "micromamba", 'mkdir -p "$5/sbin"; cp "$0" "$5/sbin/mosquitto"')
    with pytest.raises(StackError) as refusal:
        packages.require([mosquitto.PACKAGE])
    program, *words = command_in(refusal.value)
    call_command(*words)
    packages.require([mosquitto.PACKAGE])
    assert (program, len(calls(programs))) == ("databus", 1)


def test_an_unknown_server_is_refused_with_the_names_that_are_known():
    with pytest.raises(CommandError, match=r"no server called postgres\. .*postgresql"):
        call_command("install_servers", "postgres")
