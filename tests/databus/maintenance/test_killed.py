"""Real `databus backup` and `databus restore` processes, held at a known point and killed there."""

import os
import signal
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing, contextmanager

import psycopg
import pytest
from filelock import FileLock

from databus import private_file
from databus.stack.service import StackError
from databus.stack.throwaway import DATABUS, ThrowawayStack
from tests.harness import wait_until

SQLITE, ZIP = b"SQLite format 3", b"PK\3\4"
DIE_BEFORE_NAMING_THE_DATABASE = """
import os, sys
from databus.cli import main
def hook(event, arguments):
    if event == "os.link" and str(arguments[1]).endswith("databus.sqlite3"):
        os.kill(os.getpid(), 9)
sys.addaudithook(hook)
main()
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A Databús with a vehicle, a database too large for a pipe, and a backup."""
    stack = ThrowawayStack(tmp_path_factory.mktemp("source"))
    stack.command("add_vehicle", "bus")
    with closing(sqlite3.connect(stack.folder.root / "databus.sqlite3")) as database:
        database.executescript("CREATE TABLE ballast AS SELECT randomblob(2000000)")
    stack.command("backup", "backup.zip")
    return stack


@contextmanager
def started(stack, *words):
    with subprocess.Popen([*DATABUS, *words], env=stack.env, cwd=stack.scratch, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


def copies(stack):
    """Every database and zip in the data folder or beside it."""
    files = (path for path in stack.scratch.rglob("*") if path.is_file())
    return {str(path.relative_to(stack.scratch)) for path in files if path.read_bytes().startswith((SQLITE, ZIP))}


def test_a_backup_killed_while_it_reads_its_copy_of_the_database_leaves_none(source):
    with started(source, "backup", "-") as backup:
        assert backup.stdout.read(100_000).startswith(ZIP)  # it now waits for the rest to be read
    assert backup.returncode == -signal.SIGKILL
    assert copies(source) == {"backup.zip", "data/databus.sqlite3"}


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_backup_killed_while_it_writes_leaves_only_the_earlier_one(source, ending):
    earlier = (source.scratch / "backup.zip").read_bytes()
    (upload := source.folder.root / "imports/uploads/pipe").parent.mkdir(parents=True, exist_ok=True)
    os.mkfifo(upload)  # which the backup reads once the database is in the zip
    with started(source, "backup", "backup.zip") as backup, upload.open("wb"):
        upload.unlink()
        backup.send_signal(ending)
        assert backup.wait() == -ending
    assert copies(source) == {"backup.zip", "data/databus.sqlite3"}
    assert (source.scratch / "backup.zip").read_bytes() == earlier


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the file passes through a temporary name")
def test_a_restore_killed_before_the_database_is_in_place_leaves_no_copy_and_can_be_repeated(source, tmp_path):
    fresh, words = ThrowawayStack(tmp_path), ("restore", source.scratch / "backup.zip")
    killed = subprocess.run([sys.executable, "-c", DIE_BEFORE_NAMING_THE_DATABASE, *words], env=fresh.env, cwd=tmp_path)
    assert killed.returncode == -signal.SIGKILL
    assert copies(fresh) <= {"data/databus.sqlite3"}
    assert sum(path.stat().st_size for path in tmp_path.rglob("*") if path.is_file()) < 100_000
    assert fresh.command(*words).startswith("Restored")
    assert (fresh.folder.root / "databus.sqlite3").stat().st_size > 2_000_000


def test_a_restore_killed_after_the_database_is_in_place_is_finished_by_the_next(source, tmp_path):
    fresh, words = ThrowawayStack(tmp_path), ("restore", source.scratch / "backup.zip")
    database = fresh.folder.root / "databus.sqlite3"
    with FileLock(fresh.folder.root / "run/migrate.lock"), started(fresh, *words):
        wait_until(lambda: database.exists() and database.stat().st_size > 2_000_000)
    assert copies(fresh) == {"data/databus.sqlite3"}
    assert "An interrupted restore had loaded this backup" in fresh.command(*words)
    assert fresh.folder.secret("django") == source.folder.secret("django")
    with pytest.raises(StackError, match="already has a database"):
        fresh.command(*words)


@pytest.mark.slow
def test_a_restore_into_postgresql_can_be_killed_during_the_load_and_after_it(new_stack):
    old, new = new_stack(postgres=True), new_stack(postgres=True)
    old.command("add_vehicle", "bus")
    old.command("backup", path := old.scratch / "backup.zip")
    with psycopg.connect(new.env["DATABASE_URL"]) as other:
        other.execute("CREATE TABLE django_session ()")  # uncommitted, so the load waits at that table
        with started(new, "restore", path):
            wait_until(lambda: other.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone())
        other.rollback()
        other.autocommit = True
        with FileLock(new.folder.root / "run/migrate.lock"), started(new, "restore", path):
            wait_until(lambda: other.execute("SELECT 1 FROM pg_tables WHERE tablename = 'auth_user'").fetchone())
    assert "An interrupted restore had loaded this backup" in new.command("restore", path)
    assert new.command("revoke", "vehicle", "bus").startswith("Revoked")
    with pytest.raises(StackError, match="already has a database"):
        new.command("restore", path)


def test_a_backup_clears_abandoned_copies_but_neither_one_in_use_nor_a_persons_files(source):
    gone = [
        "data/.backup-a1b2c3_d/databus.sqlite3",
        "data/.restore-a1b2c3_d/databus.sqlite3",
        ".databus-backup-a1b2c3_d",
    ]
    in_use = ["data/.backup-running0/databus.sqlite3", ".databus-backup-running0"]
    personal = ["data/.backup-january1/notes.txt", "data/.backup-old/databus.sqlite3"]
    for name in gone + in_use + personal:
        (source.scratch / name).parent.mkdir(exist_ok=True)
        (source.scratch / name).write_text("rows")
    with (source.scratch / in_use[0]).open(), (source.scratch / in_use[1]).open():
        source.command("backup", "backup.zip")
    assert [name for name in gone + in_use + personal if (source.scratch / name).exists()] == in_use + personal
    assert zipfile.ZipFile(source.scratch / "backup.zip").testzip() is None


@pytest.mark.parametrize("platform", ["linux", "darwin"] if sys.platform == "linux" else [sys.platform])
def test_a_file_has_no_name_until_it_is_whole_and_a_sweep_does_not_disturb_it(tmp_path, monkeypatch, platform):
    monkeypatch.setattr(sys, "platform", platform)
    for contents in (b"first", b"second"):
        before = list(tmp_path.iterdir())
        with private_file.writing(tmp_path / "out") as file:
            file.write(contents)
            private_file.sweep(tmp_path)
            assert list(tmp_path.iterdir()) == before
        assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("out", contents)]
        assert (tmp_path / "out").stat().st_mode & 0o777 == 0o600
