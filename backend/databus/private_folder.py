"""Keeping other users out of the data folder."""

import os
import stat
from pathlib import Path

OTHERS = stat.S_IRWXG | stat.S_IRWXO
SYSTEM_FOLDERS = (
    *("/", "/etc", "/home", "/media", "/mnt", "/opt", "/run", "/srv", "/Users", "/Volumes"),
    *("/usr", "/usr/local", "/usr/local/share", "/usr/local/var", "/usr/share"),
    *("/var", "/var/cache", "/var/lib", "/var/local", "/var/log", "/var/opt", "/var/www"),
)


def ensure(root: Path) -> None:
    """Make the folder, or close it to other users. If neither can be done, stop the process."""
    try:
        problem = _close(root)
    except (FileExistsError, NotADirectoryError):
        problem = "is a file, or lies under one. Give a folder"
    except OSError as error:
        problem = f"cannot be used ({error.strerror}). Give a folder that this user owns"
    if problem:
        raise SystemExit(f"DATABUS_DATA_DIR is {root}, which {problem}.")


def _close(root: Path) -> str:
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
