"""The releases whose data must open in the working tree, and how to run one."""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from tests.checkout import ROOT, UV
from tests.harness import Stack

# Add the commit of each release that stores something in a new way. Never take one away.
RELEASES = {"format-1": "4ea792c1eda68a95c00c4d0c02af47f450c86ca7"}

OWN_SERVICES = ("orchestrator", "realtime-engine", "schedule-engine", "scheduler")
FIND_CODE = "import importlib.util; print(importlib.util.find_spec('databus').origin)"


def output_of(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command} failed: {done.stderr}"
    return done.stdout


def install(commit, checkout):
    """Unpack a commit into an empty folder, and give it an environment of its own from its own lock file."""
    git = ("git", "-C", ROOT)
    if not shutil.which("git") or subprocess.run([*git, "cat-file", "-e", commit], capture_output=True).returncode:
        pytest.skip(f"This checkout lacks the released commit {commit}. It needs a clone with the whole history.")
    output_of(*git, "archive", "--output", checkout / "source.tar", commit)
    output_of("tar", "-xf", "source.tar", cwd=checkout)
    sync = (UV, "sync", "--frozen", "--no-dev", "--python", sys.executable)
    output_of("env", f"UV_PROJECT_ENVIRONMENT={checkout / '.venv'}", *sync, cwd=checkout)
    return checkout


def code_run_by(stack):
    """The source trees in which a running stack's services find Databús."""
    services = (psutil.Process(stack.pid(name)) for name in OWN_SERVICES)
    found = (output_of(each.cmdline()[0], "-c", FIND_CODE, env=each.environ(), cwd=each.cwd()) for each in services)
    return {Path(origin.strip()).resolve().parents[2] for origin in found}


class ReleasedStack(Stack):
    """A stack whose commands are those of an installed release."""

    def __init__(self, checkout, scratch, env):
        super().__init__(scratch, env, program=[checkout / ".venv/bin/databus"])
        self.env.pop("PYTHONPATH", None)  # it could lead to the working tree

    @contextmanager
    def running(self):
        """Quote the logs in a failure, and leave no tracker connected to the stack that comes next."""
        with super().running() as up:
            try:
                yield up
            except AssertionError as failure:
                failure.add_note(self.last_words())
                raise
            finally:
                for tracker in self.trackers:
                    tracker.close()
