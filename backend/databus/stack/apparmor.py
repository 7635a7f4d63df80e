"""Explains a Mosquitto that AppArmor keeps from its files, as Ubuntu 26.04's profile does outside /etc/mosquitto."""

import re
import shlex
from collections.abc import Iterable
from pathlib import Path

PROFILE = Path("/etc/apparmor.d/mosquitto")
REFUSED = re.compile(r"Unable to open (config|pwfile|acl_file)|Unable to load server|Permission denied")


def advice(home: Path, reads: Iterable[Path], last_words: str) -> str:
    """Give the remedy if AppArmor has a profile and Mosquitto's log shows a refused file; otherwise nothing."""
    if not (PROFILE.exists() and REFUSED.search(last_words)):
        return ""
    # AppArmor goes by the path that links lead to.
    rules = [f'"{home.resolve()}/**" rwk,', *(f'"{path.resolve()}" r,' for path in reads)]
    additions = PROFILE.parent / "local" / PROFILE.name
    return (
        f"AppArmor's profile {PROFILE} keeps Mosquitto from reading Databús's configuration. "
        "Run this to let it, then try again:\n\n"
        f"    printf '%s\\n' {shlex.join(rules)} | sudo tee -a {additions} && sudo apparmor_parser -r {PROFILE}"
    )
