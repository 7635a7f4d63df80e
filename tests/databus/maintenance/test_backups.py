import json
import subprocess
import zipfile
from contextlib import contextmanager

import pytest
from django.contrib.auth.models import Group
from django.core.management import CommandError, call_command

from databus.maintenance.backups import MANIFEST
from databus.stack.service import StackError
from databus.stack.throwaway import DATABUS
from tests.harness import wait_until


@pytest.fixture
def backup(transactional_db, tmp_path):
    call_command("backup", str(path := tmp_path / "backup.zip"))
    return path


@contextmanager
def rewritten_manifest(backup):
    with zipfile.ZipFile(backup) as archive:
        manifest = json.loads(archive.read(MANIFEST))
    yield manifest
    with zipfile.ZipFile(backup, "w") as archive:
        archive.writestr(MANIFEST, json.dumps(manifest))


def test_only_its_owner_can_read_a_backup(backup):
    assert backup.stat().st_mode & 0o777 == 0o600
    assert "secrets/django" in zipfile.ZipFile(backup).namelist()


def test_a_backup_holds_nothing_that_was_deleted(transactional_db, tmp_path):
    Group.objects.bulk_create(Group(name=f"forgotten {number}") for number in range(2000))
    Group.objects.filter(name__startswith="forgotten").delete()
    call_command("backup", str(path := tmp_path / "backup.zip"))
    with zipfile.ZipFile(path) as archive:
        assert [name for name in archive.namelist() if b"forgotten" in archive.read(name)] == []


def test_a_restore_never_overwrites_a_database(backup):
    with pytest.raises(CommandError, match="already has a database"):
        call_command("restore", str(backup))


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-100], lambda data: data[:200] + bytes(20) + data[220:]]
)
def test_a_damaged_backup_is_refused(backup, damage):
    backup.write_bytes(damage(backup.read_bytes()))
    with pytest.raises(CommandError, match="damaged"):
        call_command("restore", str(backup))


@pytest.mark.parametrize(
    ("change", "message"),
    [({"migrations": [["runs", "9999_later"]]}, "newer Databús"), ({"database": "Other"}, "The backup is of Other")],
)
def test_a_backup_that_does_not_fit_is_refused(backup, change, message):
    with rewritten_manifest(backup) as manifest:
        manifest |= change
    with pytest.raises(CommandError, match=message):
        call_command("restore", str(backup))


def test_a_backup_of_the_wrong_folder_fails_and_keeps_the_last_good_one(new_stack):
    nothing = new_stack()
    (earlier := nothing.scratch / "backup.zip").write_text("earlier")
    with pytest.raises(StackError, match="There is no Databús at"):
        nothing.command("backup", earlier)
    assert earlier.read_text() == "earlier"
    assert not list(nothing.scratch.glob(".databus-backup-*"))


def test_a_backup_of_a_running_databus_restores_into_a_fresh_folder(stack, new_stack):
    vehicle, fresh = stack.new_vehicle(), new_stack()
    stack.command("backup", fresh.scratch / "backup.zip")
    fresh.command("restore", "backup.zip")
    assert fresh.command("revoke", "vehicle", vehicle.id).startswith("Revoked")
    assert fresh.folder.secret("django") == stack.folder.secret("django")
    assert (fresh.folder.root / "published/schedule/feed.zip").read_bytes() == stack.get(
        "/feed/schedule/feed.zip"
    ).content


@pytest.mark.slow
@pytest.mark.parametrize("postgres", [False, True], ids=["SQLite", "PostgreSQL"])
def test_a_restored_databus_carries_on_with_the_same_runs_trackers_and_people(new_stack, postgres):
    old, new = new_stack(postgres=postgres).load(), new_stack(postgres=postgres)
    (old.scratch / ".env").write_text("KEEP_RUNS_DAYS=7\n")
    with old.running():
        bus, trip = old.new_vehicle(), old.trip_due()
        run_id = old.start_run(bus.id, trip)
        bus.report(0)
        wait_until(lambda: "run_tracking_started" in old.events_of(run_id))
        events = old.events_of(run_id)
        piped = subprocess.run([*DATABUS, "backup", "-"], env=old.env, cwd=old.scratch, capture_output=True, check=True)
    subprocess.run([*DATABUS, "restore", "-"], env=new.env, cwd=new.scratch, input=piped.stdout, check=True)
    assert (new.folder.root / "restored.env").read_text() == "KEEP_RUNS_DAYS=7\n"
    new.token = old.token
    with new.running():
        assert new.events_of(run_id)[: len(events)] == events
        new.tracker(bus.id, bus.secret).report(10)
        assert wait_until(lambda: new.position_of(bus.id)).trip.trip_id == trip.key.trip_id
        assert new.post("/api/login/", token="", username="tester", password=old.password).ok
        new.command("add_vehicle", "another")
        assert new.start_run("another", old.trip_due()) > run_id
