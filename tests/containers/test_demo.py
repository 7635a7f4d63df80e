import time

import pytest

from tests.containers.project import docker
from tests.demo import wait_for_the_buses_that_sign_on
from tests.harness import wait_until

pytestmark = pytest.mark.containers


def test_the_demo_profile_puts_buses_in_valid_feeds_and_can_be_erased(project):
    began = time.time()
    with project.in_foreground("docker compose --profile demo up", until=project.is_healthy):
        wait_for_the_buses_that_sign_on(project, since=began)
        wait_until(lambda: project.feed("trip_updates").entity, "predictions")
        assert project.validator_errors() == []
        wait_until(lambda: project.sql("SELECT 1 FROM sources_source WHERE published > 0"), "the polled bus")
        assert "Admin password: " in project.output.read_text()

    project.shell("docker compose --profile demo down --volumes")
    ours = f"--filter=label=com.docker.compose.project={project.name}"
    assert (docker("ps", "--all", "--quiet", ours), docker("volume", "ls", "--quiet", ours)) == ("", "")
