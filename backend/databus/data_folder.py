"""The folder that holds one installation's database, secrets, published files and logs."""

import itertools
import secrets
import socket
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from databus import private_folder
from databus.maintenance import leftovers

LOOPBACK = "127.0.0.1"
# Below the ports given to outgoing connections, so that none takes a server's port while it restarts.
PRIVATE_PORTS = range(10_000, 32_000)

_untried_ports = itertools.islice(itertools.cycle(PRIVATE_PORTS), secrets.randbelow(len(PRIVATE_PORTS)), None)


def try_port(address: str, port: int) -> None:
    """Raise the OSError that a server would get from listening there."""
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


@dataclass(frozen=True)
class DataFolder:
    root: Path

    def make_private(self) -> None:
        """Make the folder or close it to other users, and remove stray copies of the database from it."""
        private_folder.ensure(self.root)
        leftovers.sweep(self.root)

    def secret(self, name: str) -> str:
        """The secret of that name, generated the first time it is asked for."""
        return self._remembered(self.root / "secrets" / name, lambda: secrets.token_hex(32))

    def port(self, name: str) -> int:
        """The loopback port of a private server, kept so that every command finds the same one."""
        return int(self._remembered(self.root / "run" / f"{name}.port", lambda: str(free_port())))

    def vacant_port(self, name: str, reserved: Collection[int]) -> int:
        """Like `port`, but moves to another if that one has been taken since."""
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
                draft = path.with_suffix(".draft")
                draft.touch(mode=0o600)
                draft.write_text(make())
                draft.replace(path)
