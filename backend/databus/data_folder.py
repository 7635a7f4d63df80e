"""The folder that holds one installation's database, secrets, published files and logs."""

import itertools
import os
import secrets
import socket
import stat
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from databus import private_file
from feed import atomic_file

LOOPBACK = "127.0.0.1"
SERVER_USER = "databus"  # the login on each of our own servers
# Below the ports given to outgoing connections, so that none takes a server's port while it restarts.
PRIVATE_PORTS = range(10_000, 32_000)
OTHERS = stat.S_IRWXG | stat.S_IRWXO
SYSTEM_FOLDERS = (
    *("/", "/etc", "/home", "/media", "/mnt", "/opt", "/run", "/srv", "/Users", "/Volumes"),
    *("/usr", "/usr/local", "/usr/local/share", "/usr/local/var", "/usr/share"),
    *("/var", "/var/cache", "/var/lib", "/var/local", "/var/log", "/var/opt", "/var/www"),
)

_untried_ports = itertools.islice(itertools.cycle(PRIVATE_PORTS), secrets.randbelow(len(PRIVATE_PORTS)), None)


def try_port(address: str, port: int) -> None:
    """Raise the OSError that a server would get from listening on that address and port."""
    socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET).close()


def is_free(port: int) -> bool:
    try:
        try_port(LOOPBACK, port)
    except OSError:
        return False
    return True


def free_port() -> int:
    """A free loopback port, and a different one on each call."""
    return next(filter(is_free, itertools.islice(_untried_ports, len(PRIVATE_PORTS))))


def new_secret() -> str:
    return secrets.token_hex(32)


@dataclass(frozen=True)
class DataFolder:
    root: Path

    def make_private(self) -> None:
        """Make the folder or close it to other users, or else exit. Also remove stray copies of the database."""
        try:
            problem = _close(self.root)
        except (FileExistsError, NotADirectoryError):
            problem = "is a file, or lies under one. Give a folder"
        except OSError as error:
            problem = f"cannot be used ({error.strerror}). Give a folder that this user owns"
        if problem:
            raise SystemExit(f"DATABUS_DATA_DIR is {self.root}, which {problem}.")
        private_file.sweep(self.root)

    def secret(self, name: str) -> str:
        """The secret of that name, generated the first time it is asked for."""
        return self._remembered(self.root / "secrets" / name, new_secret)

    def port(self, name: str) -> int:
        """The loopback port of a private server, kept so that every command finds the same one."""
        return int(self._remembered(self.root / "run" / f"{name}.port", lambda: str(free_port())))

    def vacant_port(self, name: str, reserved: Collection[int]) -> int:
        """Give the server's remembered port, or choose a new one if another program has taken it."""
        while (port := self.port(name)) in reserved or not is_free(port):
            (self.root / "run" / f"{name}.port").unlink()
        return port

    def home(self, service: str) -> Path:
        """Where a server keeps its configuration and its data."""
        return self.root / "servers" / service

    def log(self, service: str) -> Path:
        return self.root / "logs" / f"{service}.log"

    def pid_file(self, service: str) -> Path:
        return self.root / "run" / f"{service}.pid"

    def _remembered(self, path: Path, make: Callable[[], str]) -> str:
        try:
            if not path.exists():
                self._write_once(path, make)
            return path.read_text().strip()
        except OSError as error:
            remedy = "DATABUS_DATA_DIR must have room, and all that it holds must belong to this user"
            raise SystemExit(f"{path} cannot be used ({error.strerror}). {remedy}.") from None

    def _write_once(self, path: Path, make: Callable[[], str]) -> None:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with FileLock(path.parent / ".lock"):
            if not path.exists():
                atomic_file.write_private(path, make())


def _close(root: Path) -> str:
    """Make the folder private; give what is wrong with it, or nothing."""
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = root.stat()
    if status.st_mode & OTHERS and _is_shared(root, status):
        return f"is shared with other users or programs. Give a folder of its own, such as {root / 'databus'}"
    if os.geteuid() not in (0, status.st_uid):
        return "belongs to another user. Run Databús as that user, or give a folder that this one owns"
    if status.st_mode & OTHERS:
        root.chmod(stat.S_IMODE(status.st_mode) & ~OTHERS)
        if root.stat().st_mode & OTHERS:
            return "is on a disk that cannot keep other users out. Give a folder on another disk"
    if not os.access(root, os.R_OK | os.W_OK | os.X_OK, effective_ids=True):
        return "cannot be written to. Give a folder that can"
    return ""


def _is_shared(root: Path, status: os.stat_result) -> bool:
    """Whether closing the folder would shut others out of what is not ours."""
    home = Path(os.path.expanduser("~")).resolve()  # noqa: PTH111 (Path.home fails for a user with no account entry)
    return (
        bool(status.st_mode & stat.S_ISVTX)
        or root in home.parents
        or (root == home and root.name != "databus")  # the home of an account made for Databús is ours
        or any(root == Path(name).resolve() for name in SYSTEM_FOLDERS)
    )
