"""What a service is: a command, the files it needs, and how to tell that it has started."""

import signal
import socket
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from django.core.management import CommandError

from databus.data_folder import LOOPBACK

EVERYWHERE = "0.0.0.0"
EVERY_ADDRESS = {EVERYWHERE: LOOPBACK, "::": "::1"}


class StackError(CommandError):
    """A fault that keeps the stack from starting. A command prints its message, with no traceback."""


@dataclass(frozen=True)
class Package:
    """A server, by the names that package managers know it under."""

    programs: tuple[str, ...]
    conda: str
    apt: str
    brew: str
    runs_as_root: bool = True


@dataclass(frozen=True)
class ServiceSpec:
    name: str
    command: tuple[str, ...]
    package: Package | None = None
    """Where the command's program comes from. Without one, it is a module of our own Python environment."""
    env: Mapping[str, str] = field(default_factory=dict)
    home: Path | None = None
    files: Mapping[str, str] = field(default_factory=dict)
    """Configuration, by file name in `home`. Secrets go here, since anyone may read a command line."""
    is_ready: Callable[[], bool] = lambda: True
    reloads_on: tuple[Path, ...] = ()
    """Files that the service reads again on SIGHUP."""
    stop_signal: signal.Signals = signal.SIGTERM
    advice: Callable[[str], str] = lambda last_words: ""
    """What to do about a failed start, given the end of the log, or nothing if the cause is unknown."""

    def configure(self) -> None:
        if self.home:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            for name, text in self.files.items():
                path = self.home / name
                path.touch(mode=0o600)
                if path.read_text() != text:  # so that a restart works on a full disk
                    path.write_text(text)


def reachable(bind: str) -> str:
    """The address at which this machine reaches a server that is bound to `bind`."""
    return EVERY_ADDRESS.get(bind, bind)


def authority(bind: str, port: int) -> str:
    """The `host:port` of a URL for a server that is bound to `bind`."""
    host = reachable(bind)
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def listens(bind: str, port: int) -> bool:
    try:
        socket.create_connection((reachable(bind), port), timeout=1).close()
    except OSError:
        return False
    return True
