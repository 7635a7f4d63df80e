"""The project's files as a fresh clone would have them, with any changes that are not yet committed."""

import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
UV = shutil.which("uv") or ROOT / ".uv/bin/uv"


def copy_checkout(folder):
    ignored = [line.strip("/") for line in (ROOT / ".gitignore").read_text().split()]
    return shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".git", *ignored), dirs_exist_ok=True)
