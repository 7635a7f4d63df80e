import os
import subprocess
from contextlib import contextmanager

import pytest

from tests.faults.service import BusService
from tests.harness import made_stack

DISK_MB = 600


@contextmanager
def in_service(config, scratch, **options):
    with made_stack(config, scratch, **options) as stack:
        service = BusService(stack)
        with stack.running(), service.under_way():
            yield service


@pytest.fixture(scope="module")
def service(request, tmp_path_factory):
    """On PostgreSQL, where the database is a service that can be killed."""
    with in_service(request.config, tmp_path_factory.mktemp("faults"), postgres=True) as running:
        yield running


@pytest.fixture(scope="module")
def small_service(request, tmp_path_factory):
    """On SQLite, with the whole data folder on one small disk where this user may mount one."""
    scratch = tmp_path_factory.mktemp("small disk")
    mount = ["mount", "-t", "tmpfs", "-o", f"size={DISK_MB}m", "tmpfs", scratch]
    mounted = os.geteuid() == 0 and subprocess.run(mount).returncode == 0
    try:
        with in_service(request.config, scratch) as running:
            yield running
    finally:
        if mounted:
            subprocess.run(["umount", "--lazy", scratch], check=True)
