"""Finds the servers' programs, and says how to get those that are missing."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from databus.stack.service import Package, StackError

# Debian's rabbitmq-server on PATH is a wrapper that will only run the system's own node.
AHEAD_OF_PATH = ["/usr/lib/rabbitmq/bin"]
OFTEN_OFF_PATH = ["usr/sbin", "usr/local/sbin", "usr/lib/postgresql/*/bin"]
# On Apple silicon, Intel Macs and Linux.
HOMEBREW_PREFIXES = ["/opt/homebrew", "/usr/local", "/home/linuxbrew/.linuxbrew"]
# Homebrew links no formula with a version in its name, such as erlang@27, into `bin`.
IN_HOMEBREW = ["bin", "sbin", "opt/erlang*/bin", "opt/postgresql*/bin"]


def cache_prefix(package: Package) -> Path:
    if os.geteuid() == 0 and not package.runs_as_root:
        return Path("/var/cache/databus", package.apt)  # no other user can run what is under root's home
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "databus", package.apt)


def search_path(package: Package) -> str | None:
    """A PATH that holds all of the package's programs, or None if it is not installed."""
    system = [*AHEAD_OF_PATH, *os.get_exec_path(), *_folders("/", OFTEN_OFF_PATH)]
    for homebrew in filter(None, [os.environ.get("HOMEBREW_PREFIX"), *HOMEBREW_PREFIXES]):
        system += _folders(homebrew, IN_HOMEBREW)
    candidates = [system]
    if (prefix := cache_prefix(package)).joinpath(".complete").exists():
        candidates.append([str(prefix / "bin"), str(prefix / "sbin"), *system])
    paths = map(os.pathsep.join, candidates)
    return next((path for path in paths if all(shutil.which(name, path=path) for name in package.programs)), None)


def missing(packages: Iterable[Package]) -> list[Package]:
    return [package for package in dict.fromkeys(packages) if not search_path(package)]


def require(packages: Iterable[Package]) -> None:
    """Raise an error that gives the command to run, if any of the packages is missing."""
    if names := [package.apt for package in missing(packages)]:
        command = shlex.join([*_databus(), "install_servers", *names])
        raise StackError(f"Databús needs {', '.join(names)}. Run this, then try again:\n\n    {command}")


def _folders(root: str, patterns: list[str]) -> list[str]:
    """The folders that match each pattern, with later versions first."""
    return [str(found) for pattern in patterns for found in sorted(Path(root).glob(pattern), reverse=True)]


def _databus() -> list[str]:
    """The command that runs this installation of Databús from the user's shell."""
    ours, on_path = Path(sys.executable).with_name("databus"), shutil.which("databus")
    if not ours.exists():
        return [sys.executable, "-m", "databus"]
    return ["databus" if on_path and ours.samefile(on_path) else str(ours)]
