"""Installs the servers that are missing. Nothing that starts a service may import this."""

import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock

from databus.stack.packages import cache_prefix, missing, search_path
from databus.stack.service import Package, StackError

CONDA_CLIENTS = ("micromamba", "mamba", "conda")
APT_INSTALL = Path(__file__).with_name("apt-install.sh")
GET_MICROMAMBA = '"${SHELL}" <(curl -L micro.mamba.pm/install.sh)'


def install(packages: Iterable[Package]) -> None:
    """Make sure that each package is there: from conda-forge, or else from apt or Homebrew."""
    wanted = [package for package in missing(packages) if not _from_conda_forge(package)]
    if not wanted:
        return
    # Each of these says for itself why it failed.
    if shutil.which("apt-get"):
        subprocess.run(["/bin/sh", APT_INSTALL, *(package.apt for package in wanted)])
    elif shutil.which("brew"):
        subprocess.run(["brew", "install", *(package.brew for package in wanted)])
    elif not _conda_client():
        raise StackError(
            f"Databús needs {_names(wanted)}. Install them with your package manager, or else run this to get "
            f"micromamba, and try again in a new terminal:\n\n    {GET_MICROMAMBA}"
        )
    if absent := missing(wanted):
        raise StackError(f"Still missing: {_names(absent)}.")


def _names(packages: list[Package]) -> str:
    return ", ".join(package.apt for package in packages)


def _conda_client() -> str | None:
    return next(filter(None, map(shutil.which, CONDA_CLIENTS)), None)


def _from_conda_forge(package: Package) -> bool:
    if not (client := _conda_client()):
        return False
    prefix = cache_prefix(package)
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix.with_suffix(".lock")):
        if not search_path(package):
            print(f"Installing {package.apt} from conda-forge into {prefix}", flush=True)
            shutil.rmtree(prefix, ignore_errors=True)  # what an interrupted attempt left
            channel = ["--override-channels", "--channel", "conda-forge"]
            command = [client, "create", "--yes", "--quiet", "--prefix", str(prefix), *channel, package.conda]
            if subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL).returncode == 0:
                (prefix / ".complete").touch()
    return bool(search_path(package))
