import os
import pwd
import tempfile
from pathlib import Path

import pytest

from databus.data_folder import DataFolder
from databus.stack.throwaway import ThrowawayStack


def mode(path):
    return path.stat().st_mode & 0o7777


def refusal(path):
    with pytest.raises(SystemExit) as stop:
        DataFolder(path).make_private()
    assert str(stop.value).startswith(f"DATABUS_DATA_DIR is {path}, which ")
    return str(stop.value)


@pytest.fixture
def ordinary_user():
    """Runs the test as a user whom permissions bind, and gives a folder of that user's."""
    earlier = os.geteuid()
    os.seteuid(earlier or pwd.getpwnam("nobody").pw_uid)
    try:
        with tempfile.TemporaryDirectory(dir="/tmp") as folder:
            yield Path(folder)
    finally:
        os.seteuid(earlier)


def test_any_command_closes_an_existing_folder_and_leaves_what_is_in_it_alone(tmp_path):
    stack = ThrowawayStack(tmp_path)
    (volume := stack.folder.root / "servers").mkdir(parents=True)
    volume.chmod(0o555)
    stack.folder.root.chmod(0o777)
    stack.command("check")
    assert (mode(stack.folder.root), mode(volume)) == (0o700, 0o555)


@pytest.mark.parametrize("name", ["file", "file/data"])
def test_a_file_is_refused(tmp_path, name):
    (tmp_path / "file").touch()
    assert "is a file" in refusal(tmp_path / name)


@pytest.mark.parametrize(("name", "given"), [("tmp", 0o1777), ("people", 0o755), ("people/user", 0o755)])
def test_a_shared_folder_is_refused_and_left_as_it_was(tmp_path, monkeypatch, name, given):
    monkeypatch.setenv("HOME", str(tmp_path / "people/user"))
    (shared := tmp_path / name).mkdir(parents=True)
    shared.chmod(given)
    assert f"such as {shared / 'databus'}" in refusal(shared)
    assert (mode(shared), list(shared.iterdir())) == (given, [])


@pytest.mark.parametrize(("name", "given"), [("databus", 0o755), ("user", 0o700)])
def test_a_home_will_do_if_it_is_private_or_was_made_for_databus(tmp_path, monkeypatch, name, given):
    monkeypatch.setenv("HOME", str(home := tmp_path / name))
    home.mkdir(given)
    DataFolder(home).make_private()
    assert mode(home) == 0o700


def test_a_folder_that_cannot_be_written_to_or_made_is_refused(ordinary_user):
    ordinary_user.chmod(0o500)
    assert "cannot be written to" in refusal(ordinary_user)
    assert "Permission denied" in refusal(ordinary_user / "data")


@pytest.mark.skipif(os.getuid() != 0, reason="only root can make a folder for another user")
def test_another_users_folder_is_refused_except_to_root(ordinary_user):
    user = os.geteuid()
    os.seteuid(0)
    (roots := ordinary_user / "roots").mkdir()
    roots.chmod(0o777)
    ordinary_user.chmod(0o755)
    DataFolder(ordinary_user).make_private()
    assert mode(ordinary_user) == 0o700
    os.seteuid(user)
    assert "belongs to another user" in refusal(roots)
