import pytest
from filelock import FileLock

from tests.containers.project import made_project
from tests.faults.service import BusService


@pytest.fixture(scope="module")
def project(request, tmp_path_factory):
    """A fresh checkout, in which nothing has been started."""
    with made_project(request.config, tmp_path_factory.mktemp("checkout")) as made:
        # Modules run side by side, and would each build the layers that all images share.
        with FileLock(tmp_path_factory.getbasetemp().parent / "build.lock"):
            made.shell("docker compose build configure")
        yield made


@pytest.fixture(scope="module")
def service(project):
    """Buses in service, followed by three realtime workers that each have an address of their own."""
    project.shell("docker compose up --detach --wait --scale realtime-engine=3")
    with BusService(project).under_way() as running:
        yield running
