"""PostgreSQL, the `database` service. `databus up` uses SQLite, so outside compose this one is a throw-away."""

import os
import pwd
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import psycopg

from databus.data_folder import LOOPBACK, SERVER_USER, DataFolder
from databus.stack.process import launch_options
from databus.stack.service import Package, ServiceSpec, StackError
from databus.stack.supervisor import Supervisor

NAME = "database"
PACKAGE = Package(
    ("postgres", "initdb"), conda="postgresql>=15", apt="postgresql", brew="postgresql", runs_as_root=False
)
INITDB = ("initdb", "--pgdata=data", f"--username={SERVER_USER}", "--pwfile=password", "--auth=scram-sha-256")


def service(folder: DataFolder, port: int, home: Path) -> ServiceSpec:
    password = folder.secret(NAME)
    return ServiceSpec(
        NAME,
        ("postgres", "-D", "data", "-h", LOOPBACK, "-p", str(port), "-k", ""),
        PACKAGE,
        env={"LC_ALL": "C"},
        home=home,
        files={"password": password},
        is_ready=partial(_answers, port, password),
        stop_signal=signal.SIGINT,  # on SIGTERM it waits for every client to leave
    )


@contextmanager
def throwaway(folder: DataFolder) -> Iterator[str]:
    """Run an empty server, with its pid file and log in `folder`, and give the DATABASE_URL for it."""
    # Under root it runs as nobody, who may not enter the data folder or root's own TMPDIR.
    parent = "/tmp" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="databus-postgres-", dir=parent) as home, Supervisor(folder) as supervisor:
        port = folder.port(NAME)
        server = service(folder, port, Path(home))
        _initialise(server, Path(home))
        supervisor.start([server])
        with supervisor.in_background():
            yield f"postgres://{SERVER_USER}:{folder.secret(NAME)}@{LOOPBACK}:{port}/postgres"


def _initialise(server: ServiceSpec, home: Path) -> None:
    server.configure()
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        for path in (home, *home.iterdir()):
            os.chown(path, nobody.pw_uid, nobody.pw_gid)
    initdb = replace(server, command=(*INITDB, "--encoding=UTF8", "--no-sync"))
    done = subprocess.run(**launch_options(initdb), capture_output=True, text=True)
    if done.returncode:
        raise StackError(f"initdb failed: {done.stderr}")


def _answers(port: int, password: str) -> bool:
    try:
        psycopg.connect(
            host=LOOPBACK, port=port, user=SERVER_USER, password=password, dbname="postgres", connect_timeout=2
        ).close()
    except psycopg.OperationalError:
        return False
    return True
